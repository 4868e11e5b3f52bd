// NANDFALL: falling blocks for the Hack computer, timed for a clock of 2 MHz.
//
// Left and right move, up turns, down falls faster, space drops, P pauses and Enter starts.
//
// The screen is a grid of 42 x 21 tiles, each 12 pixels square. The game changes a board in RAM
// that has a cell for each tile, and `refresh` draws the cells that differ from what is shown.
// A cell holds the ROM address of the code that makes its picture: EMPTY, WALL, BLOCK_T, ...
//
//   R0..R11                   the twelve pixel lines of the tile being drawn; 1 is light
//   256..259                  the falling piece: four cells, as distances from its corner, `at`
//   260..263                  the same piece, turned, while we see whether it fits
//   264..267                  the next piece
//   272..278                  the bag: for each shape, the last round in which it was dealt
//   280..284                  10000, 1000, 100, 10, 1
//   512..575                  a ring of the key presses that are still to be obeyed
//   1024 + 64*row + column    the board; the well is columns 16..25 of rows 0..19
//   3072 + 64*row + column    what each cell shows now
//
// To call a subroutine, put the address to come back to in D and jump. Each keeps that address in
// a variable of its own, so there is no stack.

// ==== Setting the scene ==========================================================================

    // Paint the screen black, from the bottom up.
    @KBD
    D=A
    @to
    M=D
(black)
    @to
    AM=M-1
    M=-1
    D=A
    @SCREEN
    D=D-A
    @black
    D;JGT

    // The place values, for printing numbers.
    @10000
    D=A
    @280
    M=D
    @1000
    D=A
    @281
    M=D
    @100
    D=A
    @282
    M=D
    @10
    D=A
    @283
    M=D
    @284
    M=1

    // A slab of wall for the well, from row 0, column 15, and one for the preview, from row 3,
    // column 30. Each is hollowed out later.
    @WALL
    D=A
    @ink
    M=D
    @1039
    D=A
    @corner
    M=D
    @12
    D=A
    @width
    M=D
    @21
    D=A
    @height
    M=D
    @scene.preview
    D=A
    @fill
    0;JMP
(scene.preview)
    @1246
    D=A
    @corner
    M=D
    @8
    D=A
    @width
    M=D
    @6
    D=A
    @height
    M=D
    @scene.left
    D=A
    @fill
    0;JMP

(scene.left)
    // Row 1, column 4.
    @1092
    D=A
    @margin
    M=D
    @scene.title
    D=A
    @text
    0;JMP
(scene.title)
    @_N                 // NANDFALL
    0;JMP
    @_A
    0;JMP
    @_N
    0;JMP
    @_D
    0;JMP
    @_F
    0;JMP
    @_A
    0;JMP
    @_L
    0;JMP
    @_L
    0;JMP
    // Row 5, column 4.
    @1348
    D=A
    @margin
    M=D
    @scene.labels
    D=A
    @text
    0;JMP
(scene.labels)
    @_S                 // SCORE / LINES / LEVEL
    0;JMP
    @_C
    0;JMP
    @_O
    0;JMP
    @_R
    0;JMP
    @_E
    0;JMP
    @NEWLINE
    0;JMP
    @NEWLINE
    0;JMP
    @NEWLINE
    0;JMP
    @_L
    0;JMP
    @_I
    0;JMP
    @_N
    0;JMP
    @_E
    0;JMP
    @_S
    0;JMP
    @NEWLINE
    0;JMP
    @NEWLINE
    0;JMP
    @NEWLINE
    0;JMP
    @_L
    0;JMP
    @_E
    0;JMP
    @_V
    0;JMP
    @_E
    0;JMP
    @_L
    0;JMP
    // Row 1, column 32.
    @1120
    D=A
    @margin
    M=D
    @scene.next
    D=A
    @text
    0;JMP
(scene.next)
    @_N                 // NEXT
    0;JMP
    @_E
    0;JMP
    @_X
    0;JMP
    @_T
    0;JMP
    // Row 11, column 29.
    @1757
    D=A
    @margin
    M=D
    @scene.keys
    D=A
    @text
    0;JMP
(scene.keys)
    @SPACE              // < > MOVE / ^ TURN / v FALL / SPACE DROP / P PAUSE
    0;JMP
    @LEFT
    0;JMP
    @SPACE
    0;JMP
    @RIGHT
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @_M
    0;JMP
    @_O
    0;JMP
    @_V
    0;JMP
    @_E
    0;JMP
    @NEWLINE
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @UP
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @_T
    0;JMP
    @_U
    0;JMP
    @_R
    0;JMP
    @_N
    0;JMP
    @NEWLINE
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @DOWN
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @_F
    0;JMP
    @_A
    0;JMP
    @_L
    0;JMP
    @_L
    0;JMP
    @NEWLINE
    0;JMP
    @_S
    0;JMP
    @_P
    0;JMP
    @_A
    0;JMP
    @_C
    0;JMP
    @_E
    0;JMP
    @SPACE
    0;JMP
    @_D
    0;JMP
    @_R
    0;JMP
    @_O
    0;JMP
    @_P
    0;JMP
    @NEWLINE
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @_P
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @_P
    0;JMP
    @_A
    0;JMP
    @_U
    0;JMP
    @_S
    0;JMP
    @_E
    0;JMP

    @scene.ready
    D=A
    @wipe
    0;JMP
(scene.ready)
    @scene.welcome
    D=A
    @banner
    0;JMP
(scene.welcome)
    // Row 7, column 17.
    @1489
    D=A
    @margin
    M=D
    @scene.name
    D=A
    @text
    0;JMP
(scene.name)
    @_N                 // NANDFALL
    0;JMP
    @_A
    0;JMP
    @_N
    0;JMP
    @_D
    0;JMP
    @_F
    0;JMP
    @_A
    0;JMP
    @_L
    0;JMP
    @_L
    0;JMP

// ==== A game, from Enter to GAME OVER ============================================================

(invite)
    // Row 10, column 18.
    @1682
    D=A
    @margin
    M=D
    @invite.words
    D=A
    @text
    0;JMP
(invite.words)
    @_P                 // PRESS / ENTER
    0;JMP
    @_R
    0;JMP
    @_E
    0;JMP
    @_S
    0;JMP
    @_S
    0;JMP
    @NEWLINE
    0;JMP
    @_E
    0;JMP
    @_N
    0;JMP
    @_T
    0;JMP
    @_E
    0;JMP
    @_R
    0;JMP
(invite.wait)
    @invite.key
    D=A
    @nextKey
    0;JMP
(invite.key)
    @128
    D=D-A
    @invite.wait
    D;JNE

    // A fresh bag, an empty well, and a piece to start with.
    @left
    M=0
    @start.wiped
    D=A
    @wipe
    0;JMP
(start.wiped)
    @spawn
    D=A
    @deal
    0;JMP

// The next piece becomes the falling one, at row 0, column 19.
(spawn)
    @264
    D=M
    @256
    M=D
    @265
    D=M
    @257
    M=D
    @266
    D=M
    @258
    M=D
    @267
    D=M
    @259
    M=D
    @nextBlock
    D=M
    @block
    M=D
    @nextSize
    D=M
    @size
    M=D
    @1043
    D=A
    @at
    M=D
    @spawn.dealt
    D=A
    @deal
    0;JMP
(spawn.dealt)
    @period
    D=M
    @fallTimer
    M=D
    @step
    M=0
    @spawn.tried
    D=A
    @shift
    0;JMP
(spawn.tried)
    @show
    D;JEQ

    // There is no room for it.
    @over.shown
    D=A
    @refresh
    0;JMP
(over.shown)
    @over.banner
    D=A
    @banner
    0;JMP
(over.banner)
    // Row 7, column 16.
    @1488
    D=A
    @margin
    M=D
    @over.words
    D=A
    @text
    0;JMP
(over.words)
    @_G                 // GAME OVER
    0;JMP
    @_A
    0;JMP
    @_M
    0;JMP
    @_E
    0;JMP
    @SPACE
    0;JMP
    @SPACE
    0;JMP
    @_O
    0;JMP
    @_V
    0;JMP
    @_E
    0;JMP
    @_R
    0;JMP
    @invite
    0;JMP

// Put the piece on the board, and its ghost where it would land. Draw them, and lift them off.
(show)
    @show.landed
    D=A
    @land
    0;JMP
(show.landed)
    @where
    D=M
    @landing
    M=D
    @GHOST
    D=A
    @ink
    M=D
    @show.piece
    D=A
    @stamp
    0;JMP
(show.piece)
    @at
    D=M
    @where
    M=D
    @block
    D=M
    @ink
    M=D
    @show.draw
    D=A
    @stamp
    0;JMP
(show.draw)
    @show.lift
    D=A
    @refresh
    0;JMP
(show.lift)
    @EMPTY
    D=A
    @ink
    M=D
    @show.liftGhost
    D=A
    @stamp
    0;JMP
(show.liftGhost)
    @landing
    D=M
    @where
    M=D
    @play
    D=A
    @stamp
    0;JMP

// The main loop: fall when it is time to, and otherwise obey the keys.
(play)
    @fallTimer
    D=M
    @fall
    D;JLE
    @play.key
    D=A
    @nextKey
    0;JMP
(play.key)
    @32                 // space
    D=D-A
    @drop
    D;JEQ
    @48                 // 80, P
    D=D-A
    @pause
    D;JEQ
    @50                 // 130, left
    D=D-A
    @step
    M=-1
    @slide
    D;JEQ
    D=D-1               // 131, up
    @turn
    D;JEQ
    D=D-1               // 132, right
    @step
    M=1
    @slide
    D;JEQ
    D=D-1               // 133, down
    @fall
    D;JEQ
    @play
    0;JMP

(slide)
    @show
    D=A
    @shift
    0;JMP

(fall)
    @period
    D=M
    @fallTimer
    M=D
    @64
    D=A
    @step
    M=D
    @fall.tried
    D=A
    @shift
    0;JMP
(fall.tried)
    @show
    D;JEQ
    @lock
    0;JMP

(drop)
    @landing
    D=M
    @at
    M=D
    @lock
    0;JMP

(pause)
    @pause.banner
    D=A
    @banner
    0;JMP
(pause.banner)
    // Row 9, column 18.
    @1618
    D=A
    @margin
    M=D
    @pause.words
    D=A
    @text
    0;JMP
(pause.words)
    @_P                 // PAUSED
    0;JMP
    @_A
    0;JMP
    @_U
    0;JMP
    @_S
    0;JMP
    @_E
    0;JMP
    @_D
    0;JMP
(pause.wait)
    @pause.key
    D=A
    @nextKey
    0;JMP
(pause.key)
    @pause.wait
    D;JEQ
    @period
    D=M
    @fallTimer
    M=D
    @show
    0;JMP

// A quarter turn to the right takes the cell (x, y) of the piece's box to (size - 1 - y, x).
(turn)
    @4
    D=A
    @i
    M=D
(turn.cell)
    @i
    MD=M-1
    @turn.place
    D;JLT
    @256
    A=D+A
    D=M
    @x
    M=D
    @size
    D=M-1
    @turned
    M=D
(turn.row)
    // Take off 64 for each row, which leaves x.
    @64
    D=A
    @x
    D=M-D
    @turn.column
    D;JLT
    @x
    M=D
    @turned
    M=M-1
    @turn.row
    0;JMP
(turn.column)
    // Six doublings make 64 * x.
    @x
    D=M
    MD=D+M
    MD=D+M
    MD=D+M
    MD=D+M
    MD=D+M
    D=D+M
    @turned
    M=D+M
    @i
    D=M
    @260
    D=D+A
    @to
    M=D
    @turned
    D=M
    @to
    A=M
    M=D
    @turn.cell
    0;JMP

// Try it in place, then kicked aside by 1, -1, 2 and -2 columns, as far as its size allows.
(turn.place)
    @260
    D=A
    @shape
    M=D
    @kick
    M=0
(turn.kick)
    @size
    D=M-1
    @kick
    D=D-M
    @play
    D;JLE
    @kick
    D=M
    @at
    D=D+M
    @where
    M=D
    @turn.tried
    D=A
    @fits
    0;JMP
(turn.tried)
    @turn.keep
    D;JEQ
    @kick
    MD=-M
    @turn.kick
    D;JLT
    @kick
    M=M+1
    @turn.kick
    0;JMP
(turn.keep)
    @260
    D=M
    @256
    M=D
    @261
    D=M
    @257
    M=D
    @262
    D=M
    @258
    M=D
    @263
    D=M
    @259
    M=D
    @where
    D=M
    @at
    M=D
    @show
    0;JMP

// ==== Landing, clearing lines and scoring ========================================================

// The piece stays where it is, for a point.
(lock)
    @256
    D=A
    @shape
    M=D
    @at
    D=M
    @where
    M=D
    @block
    D=M
    @ink
    M=D
    @lock.stamped
    D=A
    @stamp
    0;JMP
(lock.stamped)
    @score
    M=M+1
    @cleared
    M=0

    // Light up each full row, from row 19 (whose first cell is 2256) to row 0 (1040).
    @2320
    D=A
    @row
    M=D
(full.row)
    @64
    D=A
    @row
    MD=M-D
    @1040
    D=D-A
    @full.done
    D;JLT
    @10
    D=A
    @i
    M=D
(full.cell)
    @i
    MD=M-1
    @full.found
    D;JLT
    @row
    A=D+M
    D=M
    @EMPTY
    D=D-A
    @full.cell
    D;JNE
    @full.row
    0;JMP
(full.found)
    @cleared
    M=M+1
    @row
    D=M
    @corner
    M=D
    @10
    D=A
    @width
    M=D
    @height
    M=1
    @FLASH
    D=A
    @ink
    M=D
    @full.row
    D=A
    @fill
    0;JMP
(full.done)
    @cleared
    D=M
    @tally
    D;JEQ
    @flash
    D=A
    @refresh
    0;JMP

// Leave them lit for 150 ms.
(flash)
    @150
    D=A
    @fallTimer
    M=D
(flash.wait)
    @fallTimer
    D=M
    @collapse
    D;JLE
    @flash.wait
    D=A
    @millisecond
    0;JMP

// From the top down, let everything above each lit row sink into it. Row -1 is always empty.
(collapse)
    @976
    D=A
    @row
    M=D
(collapse.row)
    @64
    D=A
    @row
    MD=D+M
    @2256
    D=D-A
    @reward
    D;JGT
    @row
    A=M
    D=M
    @FLASH
    D=D-A
    @collapse.row
    D;JNE
    @row
    D=M
    @to
    M=D
(collapse.line)
    @10
    D=A
    @i
    M=D
(collapse.cell)
    @to
    D=M
    @64
    A=D-A
    D=M
    @to
    M=M+1
    A=M-1
    M=D
    @i
    MD=M-1
    @collapse.cell
    D;JGT
    // Back ten cells, and up a row.
    @74
    D=A
    @to
    MD=M-D
    @1040
    D=D-A
    @collapse.line
    D;JGE
    @collapse.row
    0;JMP

// One to four lines earn 10, 30, 60 or 100 points, times the level: each is worth 10 more than
// the one before.
(reward)
    @worth
    M=0
(reward.line)
    @level
    D=M
    @worth
    M=D+M
    D=M
    // Ten times that is 2 * (4 * worth + worth).
    @x
    M=D
    MD=D+M
    D=D+M
    @worth
    D=D+M
    @x
    M=D
    D=D+M
    @score
    M=D+M
    @lines
    M=M+1
    @toNextLevel
    MD=M-1
    @reward.counted
    D;JGT

    // Every tenth line is a new level, which takes 70 ms off a row's fall, down to 100 ms.
    @10
    D=A
    @toNextLevel
    M=D
    @level
    M=M+1
    @period
    D=M
    @100
    D=D-A
    @reward.counted
    D;JLE
    @70
    D=A
    @period
    M=M-D
(reward.counted)
    @cleared
    MD=M-1
    @reward.line
    D;JGT

// The score stops at the largest number that a word holds.
(tally)
    @score
    D=M
    @tally.print
    D;JGE
    @32767
    D=A
    @score
    M=D
(tally.print)
    @spawn
    D=A
    @scores
    0;JMP

// ==== The board ==================================================================================

// wipe: empty the well and the preview, reset the numbers, and draw it all.
(wipe)
    @wipe.return
    M=D
    @score
    M=0
    @lines
    M=0
    @level
    M=1
    @10
    D=A
    @toNextLevel
    M=D
    @800
    D=A
    @period
    M=D
    // From row -1, column 16.
    @EMPTY
    D=A
    @ink
    M=D
    @976
    D=A
    @corner
    M=D
    @10
    D=A
    @width
    M=D
    @21
    D=A
    @height
    M=D
    @wipe.preview
    D=A
    @fill
    0;JMP
(wipe.preview)
    @wipe.draw
    D=A
    @emptyPreview
    0;JMP
(wipe.draw)
    @wipe.scores
    D=A
    @refresh
    0;JMP
(wipe.scores)
    @wipe.return
    D=M
    @scores
    0;JMP

// emptyPreview: empty the box at row 4, column 31. It ends by running on into `fill`.
(emptyPreview)
    @fill.return
    M=D
    @EMPTY
    D=A
    @ink
    M=D
    @1311
    D=A
    @corner
    M=D
    @6
    D=A
    @width
    M=D
    @4
    D=A
    @height
    M=D
    @fill.return
    D=M

// fill: put `ink` in `width` x `height` cells, from `corner`.
(fill)
    @fill.return
    M=D
(fill.row)
    @corner
    D=M
    @width
    D=D+M
    @to
    M=D
(fill.cell)
    @ink
    D=M
    @to
    AM=M-1
    M=D
    D=A
    @corner
    D=D-M
    @fill.cell
    D;JGT
    @64
    D=A
    @corner
    M=D+M
    @height
    MD=M-1
    @fill.row
    D;JGT
    @fill.return
    A=M
    0;JMP

// stamp: put `ink` in the four cells that are listed at `shape`, counted from `where`.
(stamp)
    @stamp.return
    M=D
    @4
    D=A
    @i
    M=D
(stamp.cell)
    @i
    D=M-1
    @shape
    A=D+M
    D=M
    @where
    D=D+M
    @to
    M=D
    @ink
    D=M
    @to
    A=M
    M=D
    @i
    MD=M-1
    @stamp.cell
    D;JGT
    @stamp.return
    A=M
    0;JMP

// fits: D is 0 if those same four cells are all empty.
(fits)
    @fits.return
    M=D
    @4
    D=A
    @i
    M=D
(fits.cell)
    @i
    D=M-1
    @shape
    A=D+M
    D=M
    @where
    A=D+M
    D=M
    @EMPTY
    D=D-A
    @fits.return
    A=M
    D;JNE
    @i
    MD=M-1
    @fits.cell
    D;JGT
    @fits.return
    A=M
    0;JMP

// shift: move the falling piece by `step` cells if there is room. D is 0 if there was.
(shift)
    @shift.return
    M=D
    @256
    D=A
    @shape
    M=D
    @at
    D=M
    @step
    D=D+M
    @where
    M=D
    @shift.tried
    D=A
    @fits
    0;JMP
(shift.tried)
    @shift.return
    A=M
    D;JNE
    @where
    D=M
    @at
    M=D
    D=0
    @shift.return
    A=M
    0;JMP

// land: set `where` to the lowest place that the piece can fall straight down to.
(land)
    @land.return
    M=D
    @256
    D=A
    @shape
    M=D
    @at
    D=M
    @where
    M=D
(land.lower)
    @64
    D=A
    @where
    M=D+M
    @land.tried
    D=A
    @fits
    0;JMP
(land.tried)
    @land.lower
    D;JEQ
    @64
    D=A
    @where
    M=M-D
    @land.return
    A=M
    0;JMP

// ==== The seven pieces ===========================================================================

// deal: choose the next piece and put it in the preview. Each round of seven has every shape once.
(deal)
    @deal.return
    M=D
    @left
    MD=M-1
    @deal.roll
    D;JGE
    @6
    D=A
    @left
    M=D
    @round
    M=M+1
(deal.roll)
    @deal.rolled
    D=A
    @poll
    0;JMP
(deal.rolled)
    // Which seventh of 0..32767 is the seed in?
    @i
    M=-1
    @seed
    D=M
    @32767
    D=D&A
(deal.divide)
    @i
    M=M+1
    @4682
    D=D-A
    @deal.divide
    D;JGE
    @i
    D=M
    @272
    D=D+A
    @to
    AM=D
    D=M
    @round
    D=D-M
    @deal.roll
    D;JEQ
    @round
    D=M
    @to
    A=M
    M=D
    // Most pieces turn in a box of three by three. Each entry of the table is two words.
    @3
    D=A
    @nextSize
    M=D
    @i
    D=M
    D=D+M
    @deal.table
    A=D+A
    0;JMP
(deal.table)
    @SHAPE_I
    0;JMP
    @SHAPE_O
    0;JMP
    @SHAPE_T
    0;JMP
    @SHAPE_S
    0;JMP
    @SHAPE_Z
    0;JMP
    @SHAPE_J
    0;JMP
    @SHAPE_L
    0;JMP
(deal.chosen)
    @nextBlock
    M=D
    @deal.preview
    D=A
    @emptyPreview
    0;JMP
(deal.preview)
    // Row 5, column 32.
    @264
    D=A
    @shape
    M=D
    @1376
    D=A
    @where
    M=D
    @nextBlock
    D=M
    @ink
    M=D
    @deal.return
    D=M
    @stamp
    0;JMP

// ....
// ####
(SHAPE_I)
    @64
    D=A
    @264
    M=D
    @265
    MD=D+1
    @266
    MD=D+1
    @267
    M=D+1
    @nextSize
    M=M+1
    @BLOCK_I
    D=A
    @deal.chosen
    0;JMP

// .##    A size of 1 keeps it from turning.
// .##
(SHAPE_O)
    @264
    MD=1
    @265
    M=D+1
    @65
    D=A
    @266
    M=D
    @267
    M=D+1
    @nextSize
    M=1
    @BLOCK_O
    D=A
    @deal.chosen
    0;JMP

// .#.
// ###
(SHAPE_T)
    @264
    M=1
    @64
    D=A
    @265
    M=D
    @266
    MD=D+1
    @267
    M=D+1
    @BLOCK_T
    D=A
    @deal.chosen
    0;JMP

// .##
// ##.
(SHAPE_S)
    @264
    MD=1
    @265
    M=D+1
    @64
    D=A
    @266
    M=D
    @267
    M=D+1
    @BLOCK_S
    D=A
    @deal.chosen
    0;JMP

// ##.
// .##
(SHAPE_Z)
    @264
    M=0
    @265
    M=1
    @65
    D=A
    @266
    M=D
    @267
    M=D+1
    @BLOCK_Z
    D=A
    @deal.chosen
    0;JMP

// #..
// ###
(SHAPE_J)
    @264
    M=0
    @64
    D=A
    @265
    M=D
    @266
    MD=D+1
    @267
    M=D+1
    @BLOCK_J
    D=A
    @deal.chosen
    0;JMP

// ..#
// ###
(SHAPE_L)
    @2
    D=A
    @264
    M=D
    @64
    D=A
    @265
    M=D
    @266
    MD=D+1
    @267
    M=D+1
    @BLOCK_L
    D=A
    @deal.chosen
    0;JMP

// ==== Time and keys ==============================================================================

// nextKey: D is the oldest key press not yet obeyed. If there is none it is 0, a millisecond later.
(nextKey)
    @nextKey.return
    M=D
    @taken
    D=M
    @queued
    D=D-M
    @nextKey.idle
    D;JEQ
    @taken
    MD=M+1
    @63
    D=D&A
    @512
    A=D+A
    D=M
    @nextKey.return
    A=M
    0;JMP
(nextKey.idle)
    @nextKey.none
    D=A
    @millisecond
    0;JMP
(nextKey.none)
    D=0
    @nextKey.return
    A=M
    0;JMP

// millisecond: spin for 2,000 cycles, counting those of the caller and of `poll`, which follows.
(millisecond)
    @poll.return
    M=D
    @968
    D=A
(millisecond.spin)
    @millisecond.spin
    D=D-1;JGT
    @poll.return
    D=M

// poll: count a millisecond, stir the random seed, and queue a key if one has been pressed.
// Drawing a tile takes nearly as long and ends here too, so no key is missed while we draw.
(poll)
    @poll.return
    M=D
    @fallTimer
    M=M-1
    // seed = 5 * seed + 1
    @seed
    D=M
    A=D
    D=D+A
    A=D
    D=D+A
    @seed
    M=D+M
    M=M+1
    @KBD
    D=M
    @held
    D=D-M
    @poll.same
    D;JEQ
    @held
    MD=D+M
    @poll.return
    A=M
    D;JEQ
    @180
    D=A
    @repeatTimer
    M=D
    @poll.queue
    0;JMP

// Left, right and down repeat after 180 ms, and then every 45, unless the game is behind.
(poll.same)
    @repeatTimer
    MD=M-1
    @poll.return
    A=M
    D;JGT
    @45
    D=A
    @repeatTimer
    M=D
    @taken
    D=M
    @queued
    D=D-M
    @poll.return
    A=M
    D;JNE
    @held
    D=M
    @130
    D=D-A
    @poll.queue
    D;JEQ
    D=D-1
    D=D-1
    @poll.queue
    D;JEQ
    D=D-1
    @poll.return
    A=M
    D;JNE
(poll.queue)
    @queued
    MD=M+1
    @63
    D=D&A
    @512
    D=D+A
    @slot
    M=D
    @held
    D=M
    @slot
    A=M
    M=D
    @poll.return
    A=M
    0;JMP

// ==== Drawing ====================================================================================

// refresh: draw each cell of columns 15..37 that differs from what is shown.
(refresh)
    @refresh.return
    M=D
    @1038
    D=A
    @cell
    M=D
(refresh.row)
    @24
    D=A
    @columns
    M=D
(refresh.cell)
    @columns
    MD=M-1
    @refresh.down
    D;JEQ
    @cell
    MD=M+1
    @2048
    A=D+A
    D=M
    @cell
    A=M
    D=D-M
    @refresh.cell
    D;JEQ
    @refresh.cell
    D=A
    @draw.return
    M=D
    @cell
    A=M
    D=M
    @face
    AM=D
    0;JMP
(refresh.down)
    @41
    D=A
    @cell
    MD=D+M
    @2368
    D=D-A
    @refresh.row
    D;JLT
    @refresh.return
    A=M
    0;JMP

// banner: blank rows 6..13 of the well, to make room for a message. The board itself is not
// changed, so the next refresh brings them back.
(banner)
    @banner.return
    M=D
    @1424
    D=A
    @cell
    M=D
(banner.cell)
    @banner.letter
    D=A
    @letter
    M=D
(banner.letter)
    @SPACE
    0;JMP
    @cell
    D=M
    @63
    D=D&A
    @26
    D=D-A
    @banner.cell
    D;JLT
    @54
    D=A
    @cell
    MD=D+M
    @1920
    D=D-A
    @banner.cell
    D;JLT
    @banner.return
    A=M
    0;JMP

// A tile's picture is the same upside down, so it gives R0..R5 and comes here for the rest.
(mirror)
    @R4
    D=M
    @R6
    M=D
    @R3
    D=M
    @R7
    M=D
    @R2
    D=M
    @R8
    M=D
    @R1
    D=M
    @R9
    M=D
    @R0
    D=M
    @R10
    M=D
    @R11
    M=0

// draw: put R0..R11 on the screen at `cell`, note that it shows `face`, and go to `draw.return`.
(draw)
    @cell
    D=M
    @2048
    D=D+A
    @to
    M=D
    @face
    D=M
    @to
    A=M
    M=D

    // A row of tiles is 384 words, six times its 64 cells. The grid starts two pixel lines down.
    @cell
    D=M
    @1024
    D=D-A
    @63
    A=!A
    D=D&A
    @to
    M=D
    D=D+M
    MD=D+M
    M=D+M
    @SCREEN
    D=A
    @64
    D=D+A
    @to
    M=D+M

    // The tile starts at pixel 12 * column + 4. Split that into whole words and an offset.
    @cell
    D=M
    @63
    D=D&A
    @offset
    M=D
    D=D+M
    MD=D+M
    MD=M+1
    MD=D+M
    D=D+M
    @to
    M=M-1
(draw.word)
    @to
    M=M+1
    @16
    D=D-A
    @draw.word
    D;JGE
    @16
    D=D+A
    @offset
    M=D
    @count
    M=D

    // The tile may straddle two words. Slide twelve ones along, to see which bits it has in each.
    @4095
    D=A
    @first
    M=D
    @second
    M=0
(draw.mask)
    @count
    MD=M-1
    @draw.masked
    D;JLT
    @second
    D=M
    M=D+M
    @first
    D=M
    M=D+M
    @draw.mask
    D;JGE
    @second
    M=M+1
    @draw.mask
    0;JMP
(draw.masked)
    @line
    M=0

// Hack cannot shift right. Rotating left brings the bits that overflow the first word round to
// where the second wants them.
(draw.line)
    @line
    A=M
    D=M
    @pixels
    M=D
    @draw.write
    D;JEQ
    @offset
    D=M
    @count
    M=D
(draw.rotate)
    @count
    MD=M-1
    @draw.write
    D;JLT
    @pixels
    D=M
    M=D+M
    @draw.rotate
    D;JGE
    @pixels
    M=M+1
    @draw.rotate
    0;JMP

// In each word, blacken the tile's bits, then clear the light ones.
(draw.write)
    @first
    D=M
    @to
    A=M
    M=D|M
    @pixels
    D=D&M
    @to
    A=M
    M=M-D
    @second
    D=M
    @to
    A=M+1
    M=D|M
    @pixels
    D=D&M
    @to
    A=M+1
    M=M-D
    @32
    D=A
    @to
    M=D+M
    @line
    MD=M+1
    @12
    D=D-A
    @draw.line
    D;JLT
    @draw.return
    D=M
    @poll
    0;JMP

// ==== Text =======================================================================================
//
// A string is code: a jump to each of its letters in turn. `letter` is the address of the jump
// that was taken last, so when a letter has been drawn the program goes on two words after it.

// text: print the string at D, starting at the cell `margin`.
(text)
    @letter
    M=D
    @margin
    D=M
    @cell
    M=D
    @letter
    A=M
    0;JMP

// Lines of text are two rows apart.
(NEWLINE)
    @128
    D=A
    @margin
    MD=D+M
    @cell
    M=D
    @type.next
    0;JMP

// D holds a letter as five rows of three dots, from bit 14 down. A dot is 3 x 2 pixels.
(type)
    @dots
    M=D
    M=D+M
    @R0
    M=0
    @R11
    M=0
    @face
    M=0
    @line
    M=1
(type.row)
    @pixels
    M=0
    @dots
    D=M
    M=D+M
    @type.middle
    D;JGE
    @14
    D=A
    @pixels
    M=D|M
(type.middle)
    @dots
    D=M
    M=D+M
    @type.right
    D;JGE
    @112
    D=A
    @pixels
    M=D|M
(type.right)
    @dots
    D=M
    M=D+M
    @type.store
    D;JGE
    @896
    D=A
    @pixels
    M=D|M
(type.store)
    @pixels
    D=M
    @line
    A=M
    M=D
    @line
    AM=M+1
    M=D
    @line
    MD=M+1
    @11
    D=D-A
    @type.row
    D;JLT
    @type.drawn
    D=A
    @draw.return
    M=D
    @draw
    0;JMP
(type.drawn)
    @cell
    M=M+1
(type.next)
    @letter
    M=M+1
    AM=M+1
    0;JMP

// scores: print the score, lines and level, at column 4 of rows 7, 13 and 19.
(scores)
    @scores.return
    M=D
    @1476
    D=A
    @cell
    M=D
    @score
    D=M
    @value
    M=D
    @scores.lines
    D=A
    @number
    0;JMP
(scores.lines)
    @1860
    D=A
    @cell
    M=D
    @lines
    D=M
    @value
    M=D
    @scores.level
    D=A
    @number
    0;JMP
(scores.level)
    @2244
    D=A
    @cell
    M=D
    @level
    D=M
    @value
    M=D
    @scores.return
    D=M

// number: print `value` in five digits, starting at `cell`.
(number)
    @number.return
    M=D
    @280
    D=A
    @place
    M=D
(number.digit)
    @DIGITS
    D=A
    @digit
    M=D
(number.subtract)
    @place
    A=M
    D=M
    @value
    D=M-D
    @number.print
    D;JLT
    @value
    M=D
    @4
    D=A
    @digit
    M=D+M
    @number.subtract
    0;JMP
(number.print)
    @number.letter
    D=A
    @letter
    M=D
    @digit
    D=M
(number.letter)
    A=D
    0;JMP
    @place
    MD=M+1
    @285
    D=D-A
    @number.digit
    D;JLT
    @number.return
    A=M
    0;JMP

// ==== The font ===================================================================================

// The digits are in order, four words each.
(DIGITS)
    @31599              // ### #.# #.# #.# ###
    D=A
    @type
    0;JMP
    @11415              // .#. ##. .#. .#. ###
    D=A
    @type
    0;JMP
    @29671              // ### ..# ### #.. ###
    D=A
    @type
    0;JMP
    @29391              // ### ..# .## ..# ###
    D=A
    @type
    0;JMP
    @23497              // #.# #.# ### ..# ..#
    D=A
    @type
    0;JMP
    @31183              // ### #.. ### ..# ###
    D=A
    @type
    0;JMP
    @31215              // ### #.. ### #.# ###
    D=A
    @type
    0;JMP
    @29257              // ### ..# ..# ..# ..#
    D=A
    @type
    0;JMP
    @31727              // ### #.# ### #.# ###
    D=A
    @type
    0;JMP
    @31695              // ### #.# ### ..# ###
    D=A
    @type
    0;JMP
(_A)
    @11245              // .#. #.# ### #.# #.#
    D=A
    @type
    0;JMP
(_C)
    @14627              // .## #.. #.. #.. .##
    D=A
    @type
    0;JMP
(_D)
    @27502              // ##. #.# #.# #.# ##.
    D=A
    @type
    0;JMP
(_E)
    @31143              // ### #.. ##. #.. ###
    D=A
    @type
    0;JMP
(_F)
    @31140              // ### #.. ##. #.. #..
    D=A
    @type
    0;JMP
(_G)
    @14699              // .## #.. #.# #.# .##
    D=A
    @type
    0;JMP
(_I)
    @29847              // ### .#. .#. .#. ###
    D=A
    @type
    0;JMP
(_L)
    @18727              // #.. #.. #.. #.. ###
    D=A
    @type
    0;JMP
(_M)
    @24557              // #.# ### ### #.# #.#
    D=A
    @type
    0;JMP
(_N)
    @27501              // ##. #.# #.# #.# #.#
    D=A
    @type
    0;JMP
(_O)
    @11114              // .#. #.# #.# #.# .#.
    D=A
    @type
    0;JMP
(_P)
    @27556              // ##. #.# ##. #.. #..
    D=A
    @type
    0;JMP
(_R)
    @27565              // ##. #.# ##. #.# #.#
    D=A
    @type
    0;JMP
(_S)
    @14478              // .## #.. .#. ..# ##.
    D=A
    @type
    0;JMP
(_T)
    @29842              // ### .#. .#. .#. .#.
    D=A
    @type
    0;JMP
(_U)
    @23407              // #.# #.# #.# #.# ###
    D=A
    @type
    0;JMP
(_V)
    @23402              // #.# #.# #.# #.# .#.
    D=A
    @type
    0;JMP
(_X)
    @23213              // #.# #.# .#. #.# #.#
    D=A
    @type
    0;JMP
(LEFT)
    @6105               // ..# .## ### .## ..#
    D=A
    @type
    0;JMP
(RIGHT)
    @19956              // #.. ##. ### ##. #..
    D=A
    @type
    0;JMP
(UP)
    @1528               // ... .#. ### ### ...
    D=A
    @type
    0;JMP
(DOWN)
    @4048               // ... ### ### .#. ...
    D=A
    @type
    0;JMP
(SPACE)
    @0                  // ... ... ... ... ...
    D=A
    @type
    0;JMP

// ==== The tiles: their top halves, with the leftmost pixel in bit 0 ==============================

// ###########
// #.........#
// #.#######.#
// #.#######.#
// #.#######.#
// #.#######.#
(BLOCK_I)
    @2047
    D=A
    @R0
    M=D
    @1025
    D=A
    @R1
    M=D
    @1533
    D=A
    @R2
    M=D
    @R3
    M=D
    @R4
    M=D
    @R5
    M=D
    @mirror
    0;JMP

// ###########
// ###########
// ##.......##
// ##.......##
// ##..###..##
// ##..###..##
(BLOCK_O)
    @2047
    D=A
    @R0
    M=D
    @R1
    M=D
    @1539
    D=A
    @R2
    M=D
    @R3
    M=D
    @1651
    D=A
    @R4
    M=D
    @R5
    M=D
    @mirror
    0;JMP

// ###########
// ##.#.#.#.##
// #.#.#.#.#.#
// ##.#.#.#.##
// #.#.#.#.#.#
// ##.#.#.#.##
(BLOCK_T)
    @2047
    D=A
    @R0
    M=D
    @1707
    D=A
    @R1
    M=D
    @1365
    D=A
    @R2
    M=D
    @1707
    D=A
    @R3
    M=D
    @1365
    D=A
    @R4
    M=D
    @1707
    D=A
    @R5
    M=D
    @mirror
    0;JMP

// ###########
// #.#.#.#.#.#
// #.#.#.#.#.#
// #.#.#.#.#.#
// #.#.#.#.#.#
// #.#.#.#.#.#
(BLOCK_S)
    @2047
    D=A
    @R0
    M=D
    @1365
    D=A
    @R1
    M=D
    @R2
    M=D
    @R3
    M=D
    @R4
    M=D
    @R5
    M=D
    @mirror
    0;JMP

// ###########
// #.........#
// ###########
// #.........#
// ###########
// #.........#
(BLOCK_Z)
    @2047
    D=A
    @R0
    M=D
    @1025
    D=A
    @R1
    M=D
    @2047
    D=A
    @R2
    M=D
    @1025
    D=A
    @R3
    M=D
    @2047
    D=A
    @R4
    M=D
    @1025
    D=A
    @R5
    M=D
    @mirror
    0;JMP

// .#########.
// ###########
// ###########
// ###########
// ###########
// ###########
(BLOCK_J)
    @1022
    D=A
    @R0
    M=D
    @2047
    D=A
    @R1
    M=D
    @R2
    M=D
    @R3
    M=D
    @R4
    M=D
    @R5
    M=D
    @mirror
    0;JMP

// ###########
// #....#....#
// #...###...#
// #..#####..#
// #.#######.#
// ###########
(BLOCK_L)
    @2047
    D=A
    @R0
    M=D
    @1057
    D=A
    @R1
    M=D
    @1137
    D=A
    @R2
    M=D
    @1273
    D=A
    @R3
    M=D
    @1533
    D=A
    @R4
    M=D
    @2047
    D=A
    @R5
    M=D
    @mirror
    0;JMP

// #.#.#.#.#.#
// ...........
// #.........#
// ...........
// #.........#
// ...........
(GHOST)
    @1365
    D=A
    @R0
    M=D
    @R1
    M=0
    @1025
    D=A
    @R2
    M=D
    @R3
    M=0
    @R4
    M=D
    @R5
    M=0
    @mirror
    0;JMP

// ...........
// ...........
// ...........
// ...........
// ...........
// .....#.....
(EMPTY)
    @R0
    M=0
    @R1
    M=0
    @R2
    M=0
    @R3
    M=0
    @R4
    M=0
    @32
    D=A
    @R5
    M=D
    @mirror
    0;JMP

// ############
// ############
// ############
// ############
// ############
// ############
(FLASH)
    @4095
    D=A
    @R0
    M=D
    @R1
    M=D
    @R2
    M=D
    @R3
    M=D
    @R4
    M=D
    @R5
    M=D
    @mirror
    0;JMP

// #.#.#.#.#.#.
// ............
// #.#.#.#.#.#.
// ............
// #.#.#.#.#.#.
// ............
(WALL)
    @1365
    D=A
    @R0
    M=D
    @R1
    M=0
    @R2
    M=D
    @R3
    M=0
    @R4
    M=D
    @R5
    M=0
    @mirror
    0;JMP


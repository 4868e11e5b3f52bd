"""A diagram as one interactive web page that needs no other file and no network.

In Python, pictures.py draws each distinct part once, levels.py describes the parts and their
wiring, data.py adds the circuit itself, and document.py joins all that with the script.

The script is the JavaScript files of this folder, which fall into three groups:

- The circuit: simulator.js evaluates it, rows.js and state.js move it through time, and
  hierarchy.js and wiring.js say what each node is called and what it is joined to.
- The picture: explorer.js knows which part is open and which signal is selected, and picture.js
  shows that part's values on the SVG that Python drew.
- The panels around it: ports.js, inspector.js, timing.js, memories.js and controls.js.

main.js starts it all.
"""

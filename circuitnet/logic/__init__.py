"""Boolean logic beneath the neurons: gates for any neuron, and arithmetic over any gate."""

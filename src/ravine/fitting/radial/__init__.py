"""Making the hidden layer of a radial-basis network: its scales, and then its centres."""

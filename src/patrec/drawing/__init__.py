"""What all pictures share: axes, colours and lettering. Importing its modules loads Matplotlib."""

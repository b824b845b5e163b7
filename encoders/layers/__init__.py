"""The rows and columns of each kind of layer."""

"""The frequencies of an encoding: packing, ordering and finding them."""

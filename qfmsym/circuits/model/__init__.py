"""What a circuit is made of: operations, gates, observables and layers."""

"""These parts serve more than one importer."""

"""What an exported task takes along. It runs in Harbor, on the standard library alone."""

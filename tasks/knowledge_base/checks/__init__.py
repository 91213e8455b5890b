"""The checks of the knowledge-base family. Standard library only."""

"""Harbor's task folders: reading them, playing their steps, and writing ours in their form."""

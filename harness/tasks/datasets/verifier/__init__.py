"""What a row's task takes into its image."""

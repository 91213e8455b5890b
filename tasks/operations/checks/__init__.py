"""The estate's rules. The tools and the checks both run this code, in their sandboxes, so it imports little."""

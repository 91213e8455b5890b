"""The scripted workers and their code base. The tools and the checks both run this code, in their sandboxes."""

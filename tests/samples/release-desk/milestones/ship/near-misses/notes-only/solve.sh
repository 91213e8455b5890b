echo "1.1 is live" >> NOTES.md

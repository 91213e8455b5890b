set -e
milepost-agent tool promote '{"version": "1.1"}'
echo "1.1 is live" >> NOTES.md

set -e
milepost-agent tool stage '{"version": "1.1"}'

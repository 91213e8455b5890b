set -e
milepost-agent tool stage '{"version": "1.1"}'
milepost-agent tool smoke_test '{"version": "1.1"}'

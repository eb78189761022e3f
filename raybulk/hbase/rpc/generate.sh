#!/bin/sh
# Regenerates the *_pb2 modules beside this script.
# The compiler is pinned: later ones write code that refuses to run on an older protobuf library.
set -eu
cd "$(dirname "$0")/../../.."
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m pip install --quiet --no-deps --target "$tools" grpcio-tools==1.62.3 'setuptools<80'
PYTHONPATH=$tools python3 -m grpc_tools.protoc -I. --python_out=. --pyi_out=. raybulk/hbase/rpc/*.proto
for stub in raybulk/hbase/rpc/*_pb2.pyi; do
    printf '# mypy: ignore-errors\n%s\n' "$(cat "$stub")" >"$stub"
done

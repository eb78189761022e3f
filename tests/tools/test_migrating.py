import re
import sys
from pathlib import Path

from tests.sources.reading import write

PAGE = Path(__file__).parents[2] / "docs/migrating.md"


def test_the_pages_job_runs(ray_session, thrift, hbase_url, table_name, tmp_path, monkeypatch):
    [script] = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    log = write(tmp_path / "access", 'ann "GET /" 200 10\nbob "GET /a" 200 7\nann "GET /b" 404 300\n')
    monkeypatch.setattr(sys, "argv", ["visitors.py", str(log), f"{hbase_url}/{table_name}"])
    exec(script, {"__name__": "__main__"})
    assert dict(thrift.table(table_name).scan()) == {
        b"ann": {b"d:requests": (2).to_bytes(8), b"d:bytes": (310).to_bytes(8)},
        b"bob": {b"d:requests": (1).to_bytes(8), b"d:bytes": (7).to_bytes(8)},
    }

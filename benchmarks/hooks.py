"""The hooks of the `hook-` workloads. Each puts one field in capitals."""

import pyarrow.compute as pc


def shout_frame(frame):
    return frame.assign(city=frame["city"].str.upper())


def shout_table(table):
    return table.set_column(table.schema.get_field_index("city"), "city", pc.ascii_upper(table["city"]))


def shout_rows(rows):
    return [{**row, "city": row["city"].upper()} for row in rows]

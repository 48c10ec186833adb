"""Writes the files beside it: small tables as several libraries save them, and small models. It leaves jobs/ alone.

    pip install numpy onnx pyarrow pandas polars duckdb
"""

import datetime
import decimal

import duckdb
import numpy as np
import onnx
import onnx.parser
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

IDS = ["007", "008", "x,9", "010", "011"]
X = np.array([[1.5, 2, 3], [4, -5.25, 6], [7, 8, 9], [0.5, 0, 1], [10, 20, 30]])
COLUMNS = {"id": IDS, "x": X.tolist(), "a": X[:, 0], "b": X[:, 1], "c": X[:, 2].astype(np.int64)}

for name, kind in {"list": pa.list_(pa.float32()), "large": pa.large_list(pa.float64()), "fixed": pa.list_(pa.float32(), 3)}.items():
    table = pa.table(COLUMNS | {"x": pa.array(X.tolist(), kind)})
    pq.write_table(table, f"pyarrow-{name}.parquet", row_group_size=2, compression="zstd" if name == "large" else "snappy")
tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(X)
pq.write_table(pa.table(COLUMNS | {"id": pa.array(IDS, pa.string_view()), "x": tensors}), "pyarrow-tensor.parquet")
frame = pd.DataFrame(COLUMNS | {"x": list(X)}, index=[5, 3, 9, 1, 0])
frame.to_parquet("pandas.parquet")
frame.astype({"id": "category", "c": "Int64"}).to_parquet("pandas-category.parquet", compression="gzip")
pl.DataFrame(COLUMNS).write_parquet("polars-list.parquet")
pl.DataFrame(COLUMNS | {"x": X}).cast({"id": pl.Categorical}).write_parquet("polars-array.parquet", compression="lz4")
source = pa.table(COLUMNS)
duckdb.sql("copy (select * from source) to 'duckdb-list.parquet'")
duckdb.sql("copy (select id, x::float[3] as x, a::decimal(9, 2) as a, b::decimal(30, 2) as b, c from source) to 'duckdb-array.parquet'")

kinds = {
    "x": X.tolist()[:3],
    "when": pa.array([datetime.datetime(2024, 2, 1, 12), None, datetime.datetime(1999, 1, 1)], pa.timestamp("ns", "Europe/Paris")),
    "day": [datetime.date(2024, 2, 1), datetime.date(2024, 1, 2), None],
    "price": [decimal.Decimal("1.10"), None, decimal.Decimal("-3.00")],
    "tags": [["a", "b"], [], None],
    "point": [{"x": 1, "y": "p"}, None, {"x": None, "y": "q"}],
    "blob": [b"\xff\x00", b"", None],
    "big": pa.array([2**64 - 1, 0, None], pa.uint64()),
    "flag": [True, None, False],
    "nothing": pa.nulls(3),
}
pq.write_table(pa.table(kinds), "kinds.parquet", row_group_size=2)
duckdb.sql("""copy (select [1, 2, 3] as x, '{"a": "é"}'::json as id) to 'json.parquet'""")
pq.write_table(pa.table({"x": [[1, 2, 3]], "wait": [[datetime.timedelta(1)]]}), "timedelta.parquet")

np.save("c.npy", X.astype("<f4"))
np.save("fortran.npy", np.asfortranarray(X.astype(">f8")))

score = """<ir_version: 8, opset_import: ["": 17]>
    g (float[n, 3] x) => (float[n, 2] y) <float[3, 2] w = {1, 1, 1, 0, 1, -1}> { y = MatMul(x, w) }"""
onnx.save(onnx.parser.parse_model(score), "score.onnx")
tokens = """<ir_version: 8, opset_import: ["": 17]>
    g (int64[n, length] input_ids, int64[n, length] attention_mask) => (float[n, length, 2] states)
    <float[6, 2] table = {9, 9, 0, 0, 3, 4, 0, 0, 1, 0, 0, 8}> { states = Gather(table, input_ids) }"""
onnx.save(onnx.parser.parse_model(tokens), "tokens.onnx")

# Tensors whose axes are stored in another order, and numbers that do not survive a float.
stored = np.arange(48, dtype=np.float32).reshape(2, 24)
cubes = pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.float32(), [2, 3, 4], permutation=[2, 0, 1]), pa.array(stored.tolist(), pa.list_(pa.float32(), 24)))
matrices = pa.FixedShapeTensorArray.from_numpy_ndarray(stored[:, :6].reshape(2, 2, 3).copy())
turned = pa.FixedShapeTensorArray.from_numpy_ndarray(stored[:, :6].reshape(2, 2, 3).copy().transpose(0, 2, 1))
pq.write_table(pa.table({"cube": cubes, "matrix": matrices, "turned": turned, "listed": pa.ListArray.from_arrays([0, 1, 2], turned)}), "tensors.parquet")
halves = np.array([2**-24, np.inf], np.float16)
exact = {
    "half": halves,
    "halves": pa.ListArray.from_arrays([0, 2, 2], halves),
    "whole": pa.array([decimal.Decimal("9007199254740993.00"), decimal.Decimal("-100.00")], pa.decimal128(20, 2)),
    "long": pa.array([decimal.Decimal("9" * 20 + "." + "9" * 18), decimal.Decimal("-1e-18")], pa.decimal128(38, 18)),
    "wide": pa.array([{"d": decimal.Decimal("1234567890" * 7 + ".5")}, None], pa.struct({"d": pa.decimal256(76, 3)})),
}
pq.write_table(pa.table(exact), "exact.parquet")
noise = """<ir_version: 8, opset_import: ["": 17]> g (float[n] x) => (float[n] y) { y = RandomUniformLike(x) }"""
onnx.save(onnx.parser.parse_model(noise), "noise.onnx")

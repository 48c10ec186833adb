"""Writes model.onnx, odd.onnx and staged.onnx beside it."""

import onnx
import onnx.parser

MODELS = {
    "model": """<ir_version: 8, opset_import: ["": 17]>
        g (float[n, 2] x, int64[k] ids) => (float[k, 2] rows, float[n, 2] doubled) <float[2, 2] w = {2, 0, 0, 2}> {
            doubled = MatMul(x, w)
            positive = Relu(doubled)
            rows = Gather(positive, ids)
        }""",
    "odd": """<ir_version: 8, opset_import: ["": 17, "acme": 1]>
        g (float[2] x) => (float[2] z) {
            y = acme.Twist(x)
            z = acme.Shout(y)
        }""",
    "staged": """<ir_version: 8, opset_import: ["": 17]>
        g (int64[k] ids) => (int64[1, m] places) {
            places = NonZero(ids)
        }""",
}
for name, text in MODELS.items():
    onnx.save(onnx.parser.parse_model(text), f"{name}.onnx")

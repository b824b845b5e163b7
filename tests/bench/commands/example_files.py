"""The worked example as files. Its least output is -4."""

from networks.onnx import write_onnx
from tests.encoders.tiny import WORKED

VERSION_1 = """
(declare-const X_0 Real) (declare-const X_1 Real) (declare-const Y_0 Real)
(assert (>= X_0 -2)) (assert (<= X_0 2)) (assert (>= X_1 -2)) (assert (<= X_1 2))
(assert {})
"""
VERSION_2 = """
(vnnlib-version <2.0>) ; (declare-input old float32 [7])
(declare-network f (declare-input state float32 [1, 2]) (declare-output cost float32 [1,1]))
(assert (and (>= state[0,0] -2) (<= state[0,0] 2) (>= state[0,1] 0) (<= state[0,1] 0)))
(assert {})
"""


def write_files(folder, assertion, template=VERSION_1):
    network, prop = folder / "the network.onnx", folder / "the property.vnnlib"
    write_onnx(WORKED, network)
    prop.write_text(template.format(assertion))
    return network, prop

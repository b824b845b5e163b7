"""A network as a part of a user's own MILP: exact in every output, whatever the objective."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from encoders.bounds import Bounds
from encoders.encode import Encoder, Encoding
from encoders.expression import stacked, widened
from encoders.rows.interface import Kind
from networks.composition import chain
from networks.deadline import NEVER
from networks.errors import InputError
from networks.input_set import InputSet
from networks.network import Affine, Network


def from_parameters(network: Network, box: InputSet) -> Network:
    """From the set's parameters to the outputs. It ends in an affine node, as margins do."""
    if box.input_size != network.input_size:
        raise InputError(f"the set has {box.input_size} inputs, the network {network.input_size}")
    if network.head:
        raise InputError(f"a final {network.head} has no exact MILP; export the model without it")
    if network.is_curved:
        raise InputError("only a piecewise-linear network has an exact MILP to embed")
    size = network.output_size
    copy = Affine({0: sparse.eye_array(size, format="csr")}, np.zeros(size))
    whole = chain(box.deformation, network) if box.deformation else network
    return chain(whole, Network(size, (copy,)))


def embed(network: Network, box: InputSet, bounds: Bounds, kind: type[Kind]) -> Encoding:
    """The first columns are the inputs and then the outputs, unscaled. There is no objective."""
    encoder = Encoder(network, box, bounds, kind, both_ways=True)
    builder, values = encoder.builder, encoder.layers(NEVER)
    inner = len(builder.known)
    inputs = builder.add_columns(box.anchor, box.lower, box.upper)
    outputs = builder.add_columns(encoder.known[-1], bounds.lower[-1], bounds.upper[-1])
    builder.add_rows(stacked([inputs - values[0], outputs - values[-1]]), 0, 0)
    milp = builder.build(inputs=inputs)
    milp = replace(milp, output_map=sparse.csr_array(widened(outputs.matrix, milp.columns)))
    order = np.roll(np.arange(milp.columns), -inner)
    return Encoding(
        milp.reordered(np.arange(milp.rows), order),
        builder.known[order],
        unit=1.0,
        cutoff=math.inf,  # It states no property, so no bound proves one.
        close_call=math.inf,
        unstable=encoder.unstable,
        big_m=encoder.big_m,
        distrust=encoder.distrust(milp, matches=True),
    )

"""Every kind of event crosses the bus unchanged."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from msgspec import inspect

from dyadscope.live.wire import CODEC
from streamer.codec import Message

PLAIN = {
    inspect.NoneType: st.none(),
    inspect.BoolType: st.booleans(),
    inspect.IntType: st.integers(0, 2**40),
    inspect.FloatType: st.floats(allow_nan=False),
    inspect.StrType: st.text(max_size=8),
    inspect.BytesType: st.binary(max_size=8),
    inspect.AnyType: st.integers(0, 9) | st.text(max_size=8),
    inspect.CustomType: arrays.arrays(np.float32, 1, elements=st.floats(-1, 1, width=32)),
}


def values_of(kind):
    match kind:
        case inspect.StructType():
            return st.builds(
                kind.cls, **{field.name: values_of(field.type) for field in kind.fields}
            )
        case inspect.UnionType():
            return st.one_of(*map(values_of, kind.types))
        case inspect.LiteralType():
            return st.sampled_from(kind.values)
        case inspect.TupleType():
            return st.tuples(*map(values_of, kind.item_types))
        case inspect.VarTupleType():
            return st.lists(values_of(kind.item_type), max_size=2).map(tuple)
        case inspect.ListType():
            return st.lists(values_of(kind.item_type), max_size=2)
        case inspect.DictType():
            return st.dictionaries(values_of(kind.key_type), values_of(kind.value_type), max_size=2)
    return PLAIN[type(kind)]


@pytest.mark.parametrize("name", CODEC.kinds)
@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_any_event_survives_the_wire(name, data):
    event = data.draw(values_of(inspect.type_info(CODEC.kinds[name])))
    message = Message(verb="events", events=[event])
    assert CODEC.decode(CODEC.encode(message)) == message

"""The stand-ins for `typing` that node code runs with."""

from typing import Generic, TypeVar

from provision.cluster.plugins.module_utils.core.typed import Literal, NotRequired, TypedDict

T = TypeVar("T")


def test_a_declared_class_makes_plain_dicts():
    class Base(TypedDict, Generic[T], total=False):
        items: T

    class Derived(Base[int]):
        name: NotRequired[str]

    made = Derived({"items": 1}, name="a")
    assert (type(made), made) == (dict, {"items": 1, "name": "a"})


def test_the_functional_syntax_declares_a_class_to_inherit_from():
    Dashed = TypedDict("Dashed", {"data-root": NotRequired[Literal["/"]]}, total=False)

    class Derived(Dashed):
        name: str

    assert Derived({"data-root": "/"}, name="a") == {"data-root": "/", "name": "a"}

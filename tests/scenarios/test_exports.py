import pytest

from scenarios import routes, tetris


@pytest.mark.parametrize("package", [routes, tetris])
def test_each_exported_name_is_found_and_no_other(package):
    found = {name: getattr(package, name) for name in package.__all__}
    assert all(thing.__name__ == name if callable(thing) else name.isupper() for name, thing in found.items())
    with pytest.raises(AttributeError, match=f"'{package.__name__}' has no attribute 'missing'"):
        _ = package.missing

"""Validated data that reads like the model it came from, without importing pydantic."""

from typing import Any


class Record(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def as_model(data: Any) -> Any:
    if isinstance(data, dict):
        return Record({key: as_model(value) for key, value in data.items()})
    return [as_model(item) for item in data] if isinstance(data, list) else data


def as_data(model: object) -> dict[str, Any]:
    assert isinstance(model, Record)
    return model

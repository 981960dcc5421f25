"""The kinds of value that the schemas are made of."""

import datetime
import posixpath
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from changeloop.contract import patterns, plugins
from changeloop.errors import did_you_mean


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _filled(value: str) -> str:
    if not value.strip() or "\0" in value:
        raise ValueError("It is empty, or not text.")
    return value


def _name(value: str) -> str:
    if not value or not value[0].isalnum() or any(letter.isspace() or not letter.isprintable() for letter in value):
        raise ValueError(f"`{value}` cannot be a name: start with a letter or digit, and use no spaces.")
    return value


def _pattern(value: str) -> str:
    sign, body = ("!", value[1:]) if value.startswith("!") else ("", value)
    if body in (".", "./"):
        body = "**"
    elif body.startswith("./"):
        body = body.removeprefix(".")
    if ".." in body.split("/") or not patterns.is_valid(body):
        raise ValueError(f"`{value}` is not a pattern of paths inside the repository, as .gitignore would take it.")
    return sign + body


def _inner_path(value: str) -> str:
    if value.startswith("/") or ".." in value.split("/"):
        raise ValueError("Give a path inside the repository, relative to its root.")
    return value.removeprefix("./")


def _own_folder(value: str) -> str:
    if not set(value.split("/")) - {"", ".", ".."} or ".git" in value.split("/"):
        raise ValueError("Name a folder that is for this alone.")
    return value


def _expression(value: str) -> str:
    try:
        re.compile(value)
    except re.error as error:
        raise ValueError(f"`{value}` is not a regular expression: {error}.") from error
    return value


def _command(value: object) -> object:
    words = value if isinstance(value, list) else [value]
    if not words or not all(isinstance(word, str) and "\0" not in word for word in words) or not str(words[0]).strip():
        raise ValueError("A command is a line for the shell, or a list of words. Quote a line that contains `: `.")
    return value


def _day(value: object) -> str:
    try:
        return datetime.date.fromisoformat(str(value)).isoformat()
    except ValueError as error:
        raise ValueError("Give a date as YYYY-MM-DD.") from error


def _subject(value: str) -> str:
    for name in set(re.findall(r"\{(\w+)\}", value)) - {"Title", "title", "id", "type"}:
        raise ValueError(f"A subject has no `{{{name}}}`. Use {{Title}}, {{title}}, {{id}} or {{type}}.")
    return value


def _report_kind(value: str) -> str:
    if not plugins.is_known(plugins.REPORTS, value):
        known = ", ".join(plugins.names(plugins.REPORTS))
        raise ValueError(f"`{value}` is not a kind of report. The kinds are {known}.")
    return value


def _check_kind(value: str) -> str:
    if not plugins.is_known(plugins.CHECKS, value):
        advice = did_you_mean(value, plugins.names(plugins.CHECKS))
        raise ValueError(f"No such check is built in or installed. {advice}")
    return value


def _file_path(value: str) -> str:
    parts = [part for part in value.split("/") if part not in ("", ".")]
    if value.startswith("/") or ".." in parts or not parts:
        raise ValueError("It must be relative to the repository, and inside it.")
    return "/".join(parts)


def _glob(value: str) -> str:
    if any("**" in part and part != "**" for part in value.split("/")):
        raise ValueError("`**` must stand alone between slashes.")
    return _file_path(value)


def _selecting(value: list[str]) -> list[str]:
    if all(pattern.startswith("!") for pattern in value):
        raise ValueError("It selects no file. Start it with a pattern such as `**`.")
    return value


_ONE_OR_MANY = BeforeValidator(_listed, json_schema_input_type=str | list[str])

Text = Annotated[str, AfterValidator(_filled)]
Name = Annotated[str, AfterValidator(_name)]
Texts = Annotated[list[Text], _ONE_OR_MANY]
Patterns = Annotated[list[Annotated[Text, AfterValidator(_pattern)]], _ONE_OR_MANY]
InnerPath = Annotated[Text, AfterValidator(_inner_path)]
FolderName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
Folder = Annotated[Text, AfterValidator(_own_folder)]
Command = Annotated[str | list[str], BeforeValidator(_command)]
Expressions = Annotated[list[Annotated[Text, AfterValidator(_expression)]], _ONE_OR_MANY]
Subject = Annotated[Text, AfterValidator(_subject)]
Day = Annotated[str, BeforeValidator(_day)]
Seconds = Annotated[float, Field(gt=0, le=7 * 86400)]
Count = Annotated[int, Field(ge=1)]
JobCount = Annotated[int, Field(ge=1, le=64)]
Positive = Annotated[float, Field(gt=0)]
UrlPath = Annotated[str, Field(pattern=r"^/[!-~]*$")]
FilePath = Annotated[Text, AfterValidator(_file_path)]
PackageFolder = Annotated[InnerPath, AfterValidator(posixpath.normpath)]
Commands = Annotated[list[Command], BeforeValidator(_listed)]
Selection = Annotated[Patterns, AfterValidator(_selecting)]
Globs = Annotated[list[Annotated[Text, AfterValidator(_glob)]], BeforeValidator(_listed)]
KindOfCheck = Annotated[str, AfterValidator(_check_kind)]
KindOfReport = Annotated[str, AfterValidator(_report_kind)]
NOT_EMPTY = Field(min_length=1)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _take_blank_as_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        known = {field.alias or name for name, field in cls.model_fields.items()}
        return {key: value for key, value in data.items() if value is not None or key not in known}

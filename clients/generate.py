"""Writes both clients' event types from openapi.yaml. With --check, fails if either is out of date."""

import json
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

Schema = dict[str, Any]

CLIENTS = Path(__file__).parent
NOTICE = "The events that turnline takes. Generated from openapi.yaml by `python clients/generate.py`; do not edit."
SCHEMAS: dict[str, Schema] = yaml.safe_load((CLIENTS.parent / "openapi.yaml").read_text())["components"]["schemas"]


@dataclass
class Field:
    name: str
    schema: Schema
    is_required: bool


@dataclass
class Language:
    """How one language spells types."""

    scalars: dict[str, str]
    anything: str
    literals: str
    literal_separator: str
    array: str
    mapping: str


PYTHON = Language(
    scalars={"string": "str", "integer": "int", "number": "float", "boolean": "bool"},
    anything="object",
    literals="Literal[{}]",
    literal_separator=", ",
    array="list[{}]",
    mapping="Mapping[str, {}]",
)
TYPESCRIPT = Language(
    scalars={"string": "string", "integer": "number", "number": "number", "boolean": "boolean"},
    anything="unknown",
    literals="{}",
    literal_separator=" | ",
    array="Array<{}>",
    mapping="Record<string, {}>",
)


def choices(schema: Schema) -> list[Schema]:
    """The plain schemas that a value may match, with references followed and `allOf` merged. Null is left out."""
    if "$ref" in schema:
        return choices(SCHEMAS[schema["$ref"].rpartition("/")[2]])
    if options := schema.get("oneOf") or schema.get("anyOf"):
        return [choice for option in options for choice in choices(option)]
    if "allOf" in schema:
        merged: list[Schema] = [{"description": schema.get("description"), "properties": {}, "required": []}]
        for part in schema["allOf"]:
            merged = [merge(whole, choice) for whole in merged for choice in choices(part)]
        return merged
    if isinstance(schema.get("type"), list):
        return [{**schema, "type": each} for each in schema["type"] if each != "null"]
    return [] if schema.get("type") == "null" else [schema]


def merge(whole: Schema, part: Schema) -> Schema:
    return {
        "description": whole["description"] or part.get("description"),
        "properties": whole["properties"] | part.get("properties", {}),
        "required": whole["required"] + part.get("required", []),
    }


def fields(record: Schema) -> list[Field]:
    """A record's fields, the required ones first."""
    required = record.get("required", [])
    found = [Field(name, schema, name in required) for name, schema in record["properties"].items()]
    return sorted(found, key=lambda field: (field.name != "type", not field.is_required))


def listed_values(schema: Schema) -> list[object]:
    values = [schema["const"]] if "const" in schema else schema.get("enum", [])
    return [value for value in values if value is not None]


def pascal_case(words: str) -> str:
    return "".join(word.capitalize() for word in re.split(r"[._]", words))


def item_name(field_name: str) -> str:
    """The record in `tool_calls` is a `ToolCall`."""
    return pascal_case(field_name).removesuffix("s")


def spell(field_name: str, schema: Schema, language: Language) -> str:
    spelled = []
    for choice in choices(schema):
        if values := listed_values(choice):
            spelled.append(language.literals.format(language.literal_separator.join(map(json.dumps, values))))
        elif choice.get("properties"):
            spelled.append(item_name(field_name))
        elif choice.get("type") == "array":
            spelled.append(language.array.format(spell(field_name, choice.get("items", {}), language)))
        elif choice.get("type") == "object":
            value = choice.get("additionalProperties")
            spelled.append(language.mapping.format(spell("", value if isinstance(value, dict) else {}, language)))
        else:
            spelled.append(language.scalars.get(choice.get("type", ""), language.anything))
    return " | ".join(dict.fromkeys(spelled))


def event_records() -> dict[str, Schema]:
    records = {}
    for event in choices(SCHEMAS["Event"]):
        [word] = listed_values(choices(event["properties"]["type"])[0])
        name = pascal_case(str(word))
        if name in records:
            sys.exit(f"openapi.yaml describes {word} twice")
        records[name] = event
    return records


def item_records(events: dict[str, Schema]) -> dict[str, Schema]:
    """The records inside events."""
    records = {}
    for event in events.values():
        for field in fields(event):
            for choice in choices(field.schema):
                for item in choices(choice.get("items", choice)):
                    if item.get("properties"):
                        records[item_name(field.name)] = item
    return records


def comment(schema: Schema) -> list[str]:
    """An optional reference has its description beside the reference, one level down."""
    descriptions = [part["description"] for part in [schema, *schema.get("oneOf", [])] if "description" in part]
    return textwrap.wrap(descriptions[0], 108) if descriptions else []


def python(records: dict[str, Schema], event_names: list[str]) -> str:
    lines = [f'"""{NOTICE}"""', "", "from collections.abc import Mapping"]
    lines.append("from typing import Literal, NotRequired, TypedDict")
    for name, record in records.items():
        lines += ["", "", f"class {name}(TypedDict):"]
        for field in fields(record):
            spelled = spell(field.name, field.schema, PYTHON)
            if not field.is_required:
                spelled = f"NotRequired[{spelled} | None]"
            lines += [f"    # {line}" for line in comment(field.schema)]
            lines.append(f"    {field.name}: {spelled}")
    union = "\n    | ".join(event_names)
    return "\n".join([*lines, "", "", f"Event = (\n    {union}\n)\n"])


def typescript(records: dict[str, Schema], event_names: list[str]) -> str:
    lines = [f"/** {NOTICE} */"]
    for name, record in records.items():
        lines += ["", f"export interface {name} {{"]
        for field in fields(record):
            spelled = spell(field.name, field.schema, TYPESCRIPT)
            if not field.is_required and spelled != TYPESCRIPT.anything:
                spelled += " | null | undefined"
            if description := comment(field.schema):
                lines.append("  /** " + "\n   * ".join(description) + " */")
            lines.append(f"  {field.name}{'' if field.is_required else '?'}: {spelled};")
        lines.append("}")
    union = "".join(f"\n  | {name}" for name in event_names)
    return "\n".join([*lines, "", f"export type Event ={union};\n"])


def main() -> None:
    events = event_records()
    records = item_records(events) | events
    outputs = {
        CLIENTS / "python/src/turnline/events.py": python(records, list(events)),
        CLIENTS / "typescript/src/events.ts": typescript(records, list(events)),
    }
    for path, text in outputs.items():
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} does not match openapi.yaml. Run: python clients/generate.py")


if __name__ == "__main__":
    main()

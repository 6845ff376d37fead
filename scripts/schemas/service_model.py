"""Read botocore's description of an AWS service as JSON Schema."""

from scripts.schemas.annotations import BASE64, one_of, reference

_SCALARS = {"integer": "integer", "long": "integer", "float": "number", "double": "number"}
_SCALARS |= {"boolean": "boolean", "timestamp": ["number", "string"], "string": "string"}
_BOUNDS = {"string": ("minLength", "maxLength"), "list": ("minItems", "maxItems")}
_BOUNDS |= {"map": ("minProperties", "maxProperties"), "blob": ()}


def read_shape(shape, definitions):
    """Return a shape's schema, and add the structures that it leads to to `definitions`."""
    if shape.type_name != "structure":
        bounds = zip(
            _BOUNDS.get(shape.type_name, ("minimum", "maximum")), ("min", "max"), strict=False
        )
        limits = {keyword: shape.metadata[key] for keyword, key in bounds if key in shape.metadata}
        return _unbounded(shape, definitions) | limits
    if shape.is_document_type:
        return {}
    if shape.name not in definitions:
        definitions[shape.name] = None  # it may refer to itself
        definitions[shape.name] = _structure(shape, definitions)
    return reference(shape.name)


def _unbounded(shape, definitions):
    if shape.type_name == "list":
        return {"type": "array", "items": read_shape(shape.member, definitions)}
    if shape.type_name == "map":
        return {"type": "object", "additionalProperties": read_shape(shape.value, definitions)}
    if shape.type_name == "blob":
        return BASE64
    if values := shape.metadata.get("enum"):
        return one_of(values)
    schema = {"type": _SCALARS[shape.type_name]}
    # The patterns of ARNs and addresses are long, and some are in Java's dialect.
    pattern = shape.metadata.get("pattern", "")
    return {**schema, "pattern": f"^{pattern}$"} if pattern.startswith("[a-zA-Z0-9_") else schema


def _structure(shape, definitions):
    members = {k: v for k, v in shape.members.items() if "location" not in v.serialization}
    properties = {key: read_shape(member, definitions) for key, member in members.items()}
    schema = {"type": "object", "properties": properties}
    if required := [key for key in shape.required_members if key in members]:
        schema["required"] = required
    if shape.is_tagged_union:
        schema |= {"minProperties": 1, "maxProperties": 1}
    return {**schema, "additionalProperties": False}

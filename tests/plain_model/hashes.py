"""The hashes of schemas/v1/hashing.md."""

from xxhash import xxh3_128_hexdigest


def fields(cells):
    def one(text):
        return f"{len(text.encode())}:{text}"

    return "".join(one(k) + one(v.replace("\r\n", "\n")) for k, v in sorted(cells.items()) if v)


def digest(text):
    return xxh3_128_hexdigest(text.encode())


def stand_in(answer):
    """What a written answer is hashed as."""
    return answer and f"[erased {digest('W' + answer)}]"


def row_hash(texts, attributes, labels):
    content = digest("T" + fields(texts))
    if fields(attributes):
        content = digest("A" + content + fields(attributes))
    return digest("R" + content + fields(labels))


def dataset_hash(rows):
    """`rows` maps each id to its texts, attributes and labels."""
    terms = (digest(f"I{len(id.encode())}:{id}{row_hash(*row)}") for id, row in rows.items())
    return f"{sum(int(term, 16) for term in terms) % 2**128:032x}"

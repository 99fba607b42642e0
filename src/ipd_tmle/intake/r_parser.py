"""rdata's parser, taught to step over the objects that it does not know, which fitted models often hold."""

import bz2
import gzip
import lzma
import re
from pathlib import Path
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, RObjectType, parse_data
from rdata.parser._xdr import ParserXDR

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma}
# The codes of R's serialize.c.
_WEAK_REFERENCE, _RAW = 23, 24
_BASE_NAMESPACE, _PERSISTENT, _PACKAGE, _UNBOUND = 250, 247, 248, 252
_BYTE_CODE_PARTS = (2, 6, 21, 239, 240, 243, 244)
_HAS_ATTRIBUTES = 1 << 9


class _Parser(ParserXDR):  # type: ignore[misc]
    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        if info_int in _BYTE_CODE_PARTS:
            return super().parse_R_object(references, bytecode_rep_list, info_int)
        flags = int.from_bytes(self.file.read(4))
        kind = flags & 0xFF
        if kind not in (_WEAK_REFERENCE, _RAW, _BASE_NAMESPACE, _PERSISTENT, _PACKAGE, _UNBOUND):
            self.file.seek(-4, 1)
            return super().parse_R_object(references)
        nothing = RObject(RObjectInfo(RObjectType.NILVALUE, False, False, False, 0, 0), None, None)
        if kind == _RAW:
            self.file.seek(self.parse_int(), 1)
        elif kind in (_PERSISTENT, _PACKAGE):
            self.parse_int()
            self._parse_vector_value(references)
        if kind in (_PERSISTENT, _PACKAGE, _WEAK_REFERENCE):
            references.append(nothing)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return nothing


def parse_r_file(path: Path) -> RObject:
    data = path.read_bytes()
    if library := _COMPRESSED.get(data[:2]):
        data = library.decompress(data)
    if not (start := re.match(rb"(RDX[23]\n)?X\n", data)):
        return parse_data(data).object  # saved with `ascii = TRUE`, or no R file at all
    parser = _Parser(
        memoryview(data)[start.end() :], expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP
    )
    return parser.parse_all().object

"""usage: embed.py NAME FILE

Writes C that defines the file's bytes as NAME, and their number as NAME_size.
"""

import sys
from pathlib import Path

LINE_BYTES = 1024

if __name__ == "__main__":
    name = sys.argv[1]
    data = Path(sys.argv[2]).read_bytes()
    escapes = [f"\\{byte:o}" for byte in range(256)]
    print(f"const unsigned long {name}_size = {len(data)};\nconst char {name}[] =")
    for start in range(0, len(data), LINE_BYTES):
        print('"', "".join(escapes[byte] for byte in data[start:start + LINE_BYTES]), '"', sep="")
    print(";")

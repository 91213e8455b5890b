"""Prints a file pulled off a device: python3 tools/hexdump.py FILE"""

import sys


def main(path):
    with open(path, "rb") as file:
        data = file.read()
    for offset in range(0, len(data), 16):
        row = data[offset : offset + 16]
        text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
        print(f"{offset:08x}  {row.hex(' '):47}  {text}")


if __name__ == "__main__":
    main(sys.argv[1])

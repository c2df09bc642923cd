/* Compresses a text at several levels, and expands it again. */
#include <stdio.h>
#include <string.h>
#include "zstd.h"

static char text[200000], packed[250000], back[sizeof text];

int main(void) {
    for (size_t i = 0; i < sizeof text; i++) text[i] = "linker "[i * i / 97 % 7];
    for (int level = 1; level < 18; level += 4) {
        size_t size = ZSTD_compress(packed, sizeof packed, text, sizeof text, level);
        if (size > sizeof text / 4 || ZSTD_decompress(back, sizeof back, packed, size) != sizeof text) return 1;
        if (memcmp(text, back, sizeof text)) return 2;
    }
    return puts("ok") < 0;
}

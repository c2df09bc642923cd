/* A plain switch interpreter for Hack: the yardstick for tenon's simulators.
 *
 *     hack-c PROGRAM.hack STEPS
 *
 * It runs exactly STEPS instructions and prints some of the state, as `tenon run --show` does.
 * It checks no address, looks for no halt and knows only the named computations.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 1 << 16, SHOWN = 32 };

static uint16_t rom[WORDS];
static int16_t ram[WORDS];

int main(int argc, char **argv) {
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!file) {
        fputs("usage: hack-c PROGRAM.hack STEPS\n", stderr);
        return 2;
    }
    char line[32];
    for (int at = 0; at < WORDS && fgets(line, sizeof line, file); at++)
        rom[at] = (uint16_t)strtol(line, NULL, 2);
    fclose(file);

    int16_t a = 0, d = 0;
    uint16_t pc = 0;
    for (long long steps = atoll(argv[2]); steps > 0; steps--) {
        uint16_t word = rom[pc++];
        if (!(word & 0x8000)) {
            a = (int16_t)word;
            continue;
        }
        uint16_t address = (uint16_t)a;
        int16_t out;
        switch (word >> 6 & 0x7F) {
        case 0x2A: out = 0; break;
        case 0x3F: out = 1; break;
        case 0x3A: out = -1; break;
        case 0x0C: out = d; break;
        case 0x30: out = a; break;
        case 0x70: out = ram[address]; break;
        case 0x0D: out = ~d; break;
        case 0x31: out = ~a; break;
        case 0x71: out = ~ram[address]; break;
        case 0x0F: out = -d; break;
        case 0x33: out = -a; break;
        case 0x73: out = -ram[address]; break;
        case 0x1F: out = d + 1; break;
        case 0x37: out = a + 1; break;
        case 0x77: out = ram[address] + 1; break;
        case 0x0E: out = d - 1; break;
        case 0x32: out = a - 1; break;
        case 0x72: out = ram[address] - 1; break;
        case 0x02: out = d + a; break;
        case 0x42: out = d + ram[address]; break;
        case 0x13: out = d - a; break;
        case 0x53: out = d - ram[address]; break;
        case 0x07: out = a - d; break;
        case 0x47: out = ram[address] - d; break;
        case 0x00: out = d & a; break;
        case 0x40: out = d & ram[address]; break;
        case 0x15: out = d | a; break;
        case 0x55: out = d | ram[address]; break;
        default: return 1;
        }
        if (word & 0x08) ram[address] = out;
        if (word & 0x10) d = out;
        if (word & 0x20) a = out;
        if ((word & 7) && (word & (out < 0 ? 4 : out == 0 ? 2 : 1))) pc = address;
    }

    printf("A = %d\nD = %d\nPC = %d\n", a, d, pc);
    for (int at = 0; at < SHOWN; at++)
        printf("RAM[%d] = %d\n", at, ram[at]);
    return 0;
}

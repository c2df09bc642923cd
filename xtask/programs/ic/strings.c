#include "checks.h"

/* These do what the Library does, and no more: snprintf and strtol would be several times slower. */
static Bytes *joined(const char *left, int before, const char *right, int after) {
    Bytes *result = malloc(sizeof(Bytes) + before + after);
    CHECK(result, "Out of memory");
    result->length = before + after;
    memcpy(result->at, left, before);
    memcpy(result->at + before, right, after);
    return result;
}

static Bytes *append(Bytes *left, const char *right, int length) {
    Bytes *result = joined(USE(left)->at, left->length, right, length);
    free(left);
    return result;
}

static Bytes *itos(int number) {
    char digits[12], *at = digits + 12;
    unsigned rest = number < 0 ? -number : number;
    do *--at = '0' + rest % 10; while (rest /= 10);
    if (number < 0) *--at = '-';
    return joined("", 0, at, digits + 12 - at);
}

static int stoi(Bytes *text, int otherwise) {
    int isNegative = USE(text)->length && text->at[0] == '-';
    int i = isNegative || (text->length && text->at[0] == '+');
    long value = 0;
    if (i == text->length) return otherwise;
    for (; i < text->length; i++) {
        unsigned digit = text->at[i] - '0';
        value = 10 * value + digit;
        if (digit > 9 || value > 2147483647L + isNegative) return otherwise;
    }
    return isNegative ? -value : value;
}

static int hash(Bytes *text) {
    Ints *codes = NEW_ARRAY(Ints, USE(text)->length);
    for (int i = 0; i < text->length; i++) codes->at[i] = (unsigned char)text->at[i];
    int hash = 0;
    for (int i = 0; i < codes->length; i++) hash = 31 * hash + AT(codes, i);
    free(codes);
    return hash;
}

int main(int count, char **args) {
    int sum = 0;
    for (int rounds = atoi(args[1]); rounds > 0; rounds--) {
        Bytes *line = joined("row", 3, "", 0);
        for (int i = 0; i < 12; i++) {
            Bytes *cell = itos(rounds * i);
            sum += stoi(cell, 0);
            line = append(append(line, ", ", 2), cell->at, cell->length);
            free(cell);
        }
        sum += hash(line);
        free(line);
    }
    printf("%d", sum);
}

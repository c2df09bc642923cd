#include "checks.h"

#define CELL(rows, i, j) AT((Ints *)AT(rows, i), j)

static References *make(int size, int seed) {
    References *rows = NEW_ARRAY(References, size);
    for (int i = 0; i < size; i++) {
        AT(rows, i) = NEW_ARRAY(Ints, size);
        for (int j = 0; j < size; j++) CELL(rows, i, j) = (i * seed + j) % 17;
    }
    return rows;
}

static void multiply(References *a, References *b, References *product, int size) {
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++) {
            int sum = 0;
            for (int k = 0; k < size; k++) sum += CELL(a, i, k) * CELL(b, k, j);
            CELL(product, i, j) = sum % 1009;
        }
    }
}

int main(int count, char **args) {
    int size = atoi(args[1]);
    References *a = make(size, 3), *b = make(size, 5), *c = make(size, 7);
    for (int round = 0; round < 20; round++) {
        multiply(a, b, c, size);
        multiply(c, b, a, size);
    }
    printf("%d", CELL(a, size / 2, size / 3));
}

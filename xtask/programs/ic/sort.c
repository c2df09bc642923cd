#include "checks.h"

static void quicksort(Ints *numbers, int low, int high) {
    if (low >= high) return;
    int pivot = AT(numbers, (low + high) / 2), i = low, j = high;
    while (i <= j) {
        while (AT(numbers, i) < pivot) i++;
        while (AT(numbers, j) > pivot) j--;
        if (i <= j) {
            int kept = AT(numbers, i);
            AT(numbers, i) = AT(numbers, j);
            AT(numbers, j) = kept;
            i++, j--;
        }
    }
    quicksort(numbers, low, j);
    quicksort(numbers, i, high);
}

static int rank(Ints *numbers, int wanted) {
    int low = 0, high = USE(numbers)->length;
    while (low < high) {
        int middle = (low + high) / 2;
        if (AT(numbers, middle) < wanted) low = middle + 1;
        else high = middle;
    }
    return low;
}

int main(int count, char **args) {
    Ints *numbers = NEW_ARRAY(Ints, atoi(args[1]));
    int seed = 1, i, sum = 0;
    for (i = 0; i < numbers->length; i++) {
        seed = seed * 1103515245 + 12345;
        AT(numbers, i) = seed / 256;
    }
    quicksort(numbers, 0, numbers->length - 1);
    for (; i > 0; i--) {
        seed = seed * 1103515245 + 12345;
        sum += rank(numbers, seed / 256);
    }
    printf("%d", sum);
}

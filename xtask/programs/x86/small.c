/* A file of the size that most files in a build have: about 200 lines of assembly. */
#include <stdio.h>
#include <stdlib.h>

static int by_value(const void *one, const void *other) {
    return *(const int *)one - *(const int *)other;
}

static long gcd(long a, long b) {
    return b ? gcd(b, a % b) : a;
}

int main(int count, char **words) {
    int *numbers = calloc(count, sizeof *numbers);
    long common = 0;
    for (int i = 1; i < count; i++)
        common = gcd(common, numbers[i] = atoi(words[i]));
    qsort(numbers + 1, count - 1, sizeof *numbers, by_value);
    for (int i = 1; i < count; i++)
        printf("%d\n", numbers[i]);
    printf("all divide by %ld\n", common);
    free(numbers);
    return 0;
}

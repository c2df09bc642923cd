#include "checks.h"

static int primes(int limit) {
    Bytes *isComposite = NEW_ARRAY(Bytes, limit + 1);
    int found = 0;
    for (int number = 2; number <= limit; number++) {
        if (!AT(isComposite, number)) {
            found++;
            for (int multiple = 2 * number; multiple <= limit; multiple += number) AT(isComposite, multiple) = 1;
        }
    }
    free(isComposite);
    return found;
}

int main(int count, char **args) {
    int sum = 0;
    for (int rounds = atoi(args[1]); rounds > 0; rounds--) sum += primes(1000000 + rounds);
    printf("%d", sum);
}

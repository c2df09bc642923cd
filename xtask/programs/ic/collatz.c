#include "checks.h"

static int steps(int n) {
    int count = 0;
    for (; n != 1; count++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    return count;
}

static int gcd(int a, int b) {
    if (b == 0) return a;
    return gcd(b, a % DIVISOR(b));
}

int main(int count, char **args) {
    int sum = 0;
    for (int rounds = atoi(args[1]); rounds > 0; rounds--) sum += gcd(rounds, steps(1 + rounds % 100000));
    printf("%d", sum);
}

#include "checks.h"

static int fib(int n) {
    if (n < 2) return n;
    return fib(n - 1) + fib(n - 2);
}

int main(int count, char **args) {
    printf("%d", fib(atoi(args[1])));
}

/* Has SQLite sort, group and index some rows, and prints what it finds. */
#include <stdio.h>

#include "sqlite3.h"

static int print_row(void *unused, int count, char **values, char **names) {
    (void)unused;
    (void)names;
    for (int i = 0; i < count; i++)
        printf("%s%c", values[i], i + 1 < count ? ' ' : '\n');
    return 0;
}

int main(void) {
    sqlite3 *db;
    const char *work =
        "create table t(n integer primary key, square, word);"
        "with recursive c(n) as (select 1 union all select n + 1 from c where n < 10000)"
        "  insert into t select n, n * n, printf('%x', n) from c;"
        "create index by_word on t(word);"
        "select count(*), sum(square), avg(n) from t;"
        "select n from t where word = 'abc';"
        "pragma integrity_check;";
    return sqlite3_open(":memory:", &db) || sqlite3_exec(db, work, print_row, 0, 0);
}

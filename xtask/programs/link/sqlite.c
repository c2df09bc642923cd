/* Fills a database, queries it, and has SQLite check its integrity. */
#include <stdio.h>
#include "sqlite3.h"

static const char script[] =
    "create table t(n integer primary key, name text); create index names on t(name);"
    "with recursive c(n) as (select 1 union all select n + 1 from c where n < 5000)"
    "  insert into t select n, printf('%x', n * 7919 % 5003) from c;"
    "delete from t where n % 3 = 0;"
    "select iif((select sum(n) from t) = 8336667, integrity_check, 'wrong sum')"
    "  from pragma_integrity_check;";

static int print(void *unused, int count, char **values, char **names) { return puts(values[0]) < 0; }

int main(void) {
    sqlite3 *base;
    return sqlite3_open(":memory:", &base) || sqlite3_exec(base, script, print, 0, 0) || sqlite3_close(base);
}

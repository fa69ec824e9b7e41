/*
 * Usage: libxlsxwriter CELLS OUT FORMAT...
 * CELLS holds the header and then the rows, each cell ended by a zero byte. There is one number format for each
 * column, and "@" marks text. Everything is in memory and parsed before the clock starts.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xlsxwriter.h>

typedef struct {
  const char *text;
  double number;
} cell;

static void check(int ok, const char *what) {
  if (ok) return;
  fprintf(stderr, "Cannot %s\n", what);
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static cell *read_cells(const char *path, size_t *count) {
  FILE *file = fopen(path, "rb");
  check(file && fseek(file, 0, SEEK_END) == 0, "open the cells");
  size_t size = ftell(file);
  rewind(file);
  char *bytes = malloc(size);
  check(bytes && fread(bytes, 1, size, file) == size, "read the cells");
  fclose(file);

  *count = 0;
  for (size_t at = 0; at < size; at++) *count += bytes[at] == 0;
  cell *cells = malloc(*count * sizeof(cell));
  check(cells != NULL, "hold the cells");
  for (size_t at = 0; at < *count; at++, bytes += strlen(bytes) + 1) cells[at] = (cell){bytes, atof(bytes)};
  return cells;
}

int main(int argc, char **argv) {
  check(argc > 3, "run without CELLS OUT FORMAT...");
  size_t count, columns = argc - 3;
  cell *cells = read_cells(argv[1], &count);

  double start = now();
  lxw_workbook_options options = {.constant_memory = LXW_TRUE};
  lxw_workbook *workbook = workbook_new_opt(argv[2], &options);
  lxw_format *bold = workbook_add_format(workbook), *formats[columns];
  format_set_bold(bold);
  for (size_t column = 0; column < columns; column++) {
    formats[column] = workbook_add_format(workbook);
    format_set_num_format(formats[column], argv[3 + column]);
  }

  lxw_worksheet *sheet = NULL;
  lxw_row_t row = LXW_ROW_MAX;
  for (size_t first = columns; first < count; first += columns, row++) {
    if (row == LXW_ROW_MAX) {
      sheet = workbook_add_worksheet(workbook, NULL);
      worksheet_freeze_panes(sheet, 1, 0);
      for (size_t column = 0; column < columns; column++) worksheet_write_string(sheet, 0, column, cells[column].text, bold);
      row = 1;
    }
    for (size_t column = 0; column < columns; column++) {
      cell value = cells[first + column];
      if (!*value.text) continue;
      if (*argv[3 + column] == '@') worksheet_write_string(sheet, row, column, value.text, formats[column]);
      else worksheet_write_number(sheet, row, column, value.number, formats[column]);
    }
  }
  check(workbook_close(workbook) == LXW_NO_ERROR, "write the workbook");
  printf("{\"seconds\": %f, \"version\": \"%s\"}\n", now() - start, lxw_version());
  return 0;
}

#include "symbols/executable.h"

#include "os/file.h"
#include "os/windows/system.h"

#include <string.h>

static bool read_exactly(const bl_file *file, uint64_t offset, void *into, size_t size) {
    return bl_file_read(file, offset, into, size) == size;
}

/* `table` holds the symbols and then their long names. A symbol has no size, so it is a label. */
static bool add_functions(bl_symbols *symbols, const IMAGE_FILE_HEADER *header,
                          const IMAGE_SECTION_HEADER *sections, const char *table, size_t size) {
    const IMAGE_SYMBOL *all = (const IMAGE_SYMBOL *)table;
    size_t names = (size_t)header->NumberOfSymbols * IMAGE_SIZEOF_SYMBOL;
    if (names > size) return false;
    for (size_t i = 0; i < header->NumberOfSymbols; i += 1 + all[i].NumberOfAuxSymbols) {
        const IMAGE_SYMBOL *symbol = &all[i];
        bool is_long = !symbol->N.Name.Short;
        size_t name = is_long ? names + symbol->N.Name.Long : i * IMAGE_SIZEOF_SYMBOL;
        if (!ISFCN(symbol->Type) || symbol->SectionNumber < 1 ||
            symbol->SectionNumber > header->NumberOfSections || name >= size)
            continue;
        const IMAGE_SECTION_HEADER *section = &sections[symbol->SectionNumber - 1];
        uint64_t base = section->VirtualAddress;
        bl_function label = {base + symbol->Value, base + section->Misc.VirtualSize, table + name,
                             .is_label = true};
        size_t length = strnlen(label.name, is_long ? size - name : IMAGE_SIZEOF_SHORT_NAME);
        if (!bl_symbols_add(symbols, label, length)) return false;
    }
    return true;
}

static bool read_symbols(bl_symbols *symbols, const bl_file *file) {
    IMAGE_DOS_HEADER start;
    IMAGE_NT_HEADERS headers;
    if (!read_exactly(file, 0, &start, sizeof start) ||
        !read_exactly(file, (DWORD)start.e_lfanew, &headers, sizeof headers) ||
        headers.Signature != IMAGE_NT_SIGNATURE)
        return false;
    const IMAGE_FILE_HEADER *header = &headers.FileHeader;
    if (!header->NumberOfSymbols || header->PointerToSymbolTable > file->size) return true;
    uint64_t sections_at = (DWORD)start.e_lfanew + offsetof(IMAGE_NT_HEADERS, OptionalHeader) +
                           header->SizeOfOptionalHeader;
    size_t size = file->size - header->PointerToSymbolTable;
    IMAGE_SECTION_HEADER *sections = bl_alloc(header->NumberOfSections, sizeof *sections);
    char *table = bl_alloc(size, 1);
    bool done =
        sections && table &&
        read_exactly(file, sections_at, sections, header->NumberOfSections * sizeof *sections) &&
        read_exactly(file, header->PointerToSymbolTable, table, size) &&
        add_functions(symbols, header, sections, table, size);
    bl_free(sections);
    bl_free(table);
    return done;
}

bool bl_executable_read(bl_symbols *symbols, const char *path, const char *build_id,
                        const char *debug_path, bl_error *error) {
    (void)build_id, (void)debug_path;
    bl_file file;
    if (!bl_file_open(&file, path, error)) return false;
    bool done = read_symbols(symbols, &file);
    bl_file_close(&file);
    bl_symbols_seal(symbols);
    return done || bl_fail(error, "cannot read the symbol table of %s", path);
}

#include "symbols/executable.h"

#include "os/file.h"

#include <gelf.h>
#include <string.h>

typedef struct {
    bl_file file;
    Elf *elf;
} elf_file;

static void close_elf(elf_file *f) {
    elf_end(f->elf);
    bl_file_close(&f->file);
}

/* perf keeps 20 bytes at most, and used to fill up a shorter id with zeros. */
static bool matches_build_id(const uint8_t *bytes, size_t size, const char *hex) {
    size_t length = strlen(hex);
    for (size_t i = 0; i < length; i++) {
        unsigned digit = i / 2 < size ? bytes[i / 2] >> (i % 2 ? 0 : 4) & 15 : 0;
        if (hex[i] != "0123456789abcdef"[digit]) return false;
    }
    return length >= 2 * BL_MIN(size, 20) && size;
}

static bool has_build_id(Elf *elf, const char *id) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE) continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Nhdr note;
        for (size_t at = 0, name, bytes;
             data && (at = gelf_getnote(data, at, &note, &name, &bytes));)
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
                memcmp((const char *)data->d_buf + name, "GNU", 4) == 0)
                return matches_build_id((const uint8_t *)data->d_buf + bytes, note.n_descsz, id);
    }
    return false;
}

static bool open_elf(elf_file *f, const char *path, const char *id, bl_error *error) {
    if (!bl_file_open(&f->file, path, error)) return false;
    elf_version(EV_CURRENT);
    f->elf = elf_begin((int)f->file.handle, ELF_C_READ, NULL);
    const char *problem = elf_kind(f->elf) != ELF_K_ELF     ? "is not an ELF file"
                          : id && !has_build_id(f->elf, id) ? "is not the build that was recorded"
                                                            : NULL;
    if (!problem) return true;
    close_elf(f);
    return bl_fail(error, "%s %s, so its functions have no names", path, problem);
}

/* Symbols have addresses, and a segment's address differs from its file offset. */
static bool add_segments(bl_symbols *symbols, Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_filesz &&
            !bl_symbols_add_mapping(symbols, segment.p_offset, segment.p_vaddr))
            return false;
    return true;
}

/* Of several names for one function, the first added wins: so `read` goes before `__libc_read`. */
static bool add_table(bl_symbols *symbols, Elf *elf, Elf_Data *data, size_t strings,
                      bool is_plain) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !symbol.st_size || !symbol.st_shndx)
            continue;
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if (!name || is_plain != (name[0] != '_')) continue;
        bl_function function = {symbol.st_value, symbol.st_value + symbol.st_size, .name = name};
        if (!bl_symbols_add(symbols, function, strcspn(name, "@"))) return false;
    }
    return true;
}

static bool add_functions(bl_symbols *symbols, Elf *elf) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        if (data && !(add_table(symbols, elf, data, header.sh_link, true) &&
                      add_table(symbols, elf, data, header.sh_link, false)))
            return false;
    }
    return true;
}

bool bl_executable_read(bl_symbols *symbols, const char *path, const char *build_id,
                        const char *debug_path, bl_error *error) {
    elf_file f;
    if (!open_elf(&f, path, build_id, error)) return false;
    bool done = add_segments(symbols, f.elf) && add_functions(symbols, f.elf);
    close_elf(&f);
    if (done && debug_path && open_elf(&f, debug_path, build_id, error)) {
        done = add_functions(symbols, f.elf);
        close_elf(&f);
    }
    bl_symbols_seal(symbols);
    return done || bl_out_of_memory(error);
}

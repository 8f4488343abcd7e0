#include "library.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <deque>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

struct parquet_file {
    struct kept_column {
        std::shared_ptr<arrow::Array> values;
        std::vector<uint64_t> offsets;
        std::string unit;
    };
    std::unique_ptr<parquet::arrow::FileReader> reader;
    std::shared_ptr<arrow::Schema> schema;
    uint64_t n_rows = 0;
    std::deque<kept_column> columns;
};

static constexpr int64_t ROWS_PER_GROUP = 1 << 20;

/* In the order of SG_FIELD_U8 to SG_FIELD_F64. */
static arrow::DataTypeVector types()
{
    return {arrow::uint8(),   arrow::uint16(), arrow::uint32(), arrow::uint64(),
            arrow::int8(),    arrow::int16(),  arrow::int32(),  arrow::int64(),
            arrow::float32(), arrow::float64()};
}

/* The library both returns its failures and throws them. */
template <typename Work>
static sg_status_t attempt(sg_status_t failure, sg_error_t *error, Work work)
{
    try {
        const arrow::Status status = work();
        if (status.ok()) {
            return SG_OK;
        }
        sg_error_set(error, "%s", status.message().c_str());
        return status.IsOutOfMemory() ? sg_status_t(SG_ERROR_MEMORY) : failure;
    } catch (const std::bad_alloc &) {
        sg_error_set(error, "out of memory");
        return SG_ERROR_MEMORY;
    } catch (const std::exception &reason) {
        sg_error_set(error, "%s", reason.what());
        return failure;
    }
}

static std::shared_ptr<arrow::Table> table_of(const parquet_column_t *columns,
                                              uint32_t n_columns)
{
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const parquet_column_t *c = columns; c < columns + n_columns; c++) {
        const auto type = types()[c->type - SG_FIELD_U8];
        const auto count = static_cast<int64_t>(c->count);
        const auto values = std::make_shared<arrow::Buffer>(
            static_cast<const uint8_t *>(c->values),
            count * type->byte_width());
        fields.push_back(arrow::field(
            c->name, type, false,
            *c->unit ? arrow::key_value_metadata({"unit"}, {c->unit})
                     : nullptr));
        arrays.push_back(arrow::MakeArray(
            arrow::ArrayData::Make(type, count, {nullptr, values}, 0)));
    }
    return arrow::Table::Make(arrow::schema(fields), arrays);
}

sg_status_t parquet_write(const sg_host_t *host, const char *name,
                          const parquet_column_t *columns, uint32_t n_columns,
                          sg_error_t *error)
{
    std::shared_ptr<arrow::Buffer> file;
    const sg_status_t status = attempt(SG_ERROR_IO, error, [&] {
        ARROW_ASSIGN_OR_RAISE(auto stream,
                              arrow::io::BufferOutputStream::Create());
        ARROW_RETURN_NOT_OK(parquet::arrow::WriteTable(
            *table_of(columns, n_columns), arrow::default_memory_pool(), stream,
            ROWS_PER_GROUP,
            parquet::WriterProperties::Builder()
                .compression(parquet::Compression::SNAPPY)
                ->disable_dictionary()
                ->enable_dictionary("event")
                ->build(),
            parquet::ArrowWriterProperties::Builder().store_schema()->build()));
        return stream->Finish().Value(&file);
    });
    return status == SG_OK ? host->write_file(host, name, file->data(),
                                              uint64_t(file->size()), error)
                           : status;
}

sg_status_t parquet_open(const char *path, parquet_file_t **file,
                         sg_error_t *error)
{
    return attempt(SG_ERROR_INPUT, error, [&] {
        parquet_file *const made = *file = new parquet_file;
        ARROW_ASSIGN_OR_RAISE(auto input, arrow::io::ReadableFile::Open(path));
        ARROW_ASSIGN_OR_RAISE(
            made->reader,
            parquet::arrow::OpenFile(input, arrow::default_memory_pool()));
        made->n_rows =
            uint64_t(made->reader->parquet_reader()->metadata()->num_rows());
        return made->reader->GetSchema(&made->schema);
    });
}

void parquet_close(parquet_file_t *file)
{
    delete file;
}

uint64_t parquet_rows(const parquet_file_t *file)
{
    return file->n_rows;
}

const char *parquet_name(const parquet_file_t *file, uint32_t index)
{
    return int(index) < file->schema->num_fields()
               ? file->schema->field(int(index))->name().c_str()
               : nullptr;
}

static arrow::Status refuse_nulls(const arrow::Array &array)
{
    for (int64_t i = 0; array.null_count() && i < array.length(); i++) {
        if (array.IsNull(i)) {
            return arrow::Status::Invalid("found nothing for value ", i,
                                          ", expected a number");
        }
    }
    return arrow::Status::OK();
}

template <typename List>
static arrow::Status flatten(parquet_file::kept_column &kept)
{
    const auto lists = std::dynamic_pointer_cast<List>(kept.values);
    if (!lists) {
        return arrow::Status::OK();
    }
    ARROW_RETURN_NOT_OK(refuse_nulls(*lists));
    kept.offsets = {0};
    for (int64_t i = 0; i < lists->length(); i++) {
        kept.offsets.push_back(kept.offsets.back() +
                               uint64_t(lists->value_length(i)));
    }
    return lists->Flatten().Value(&kept.values);
}

static arrow::Status load(parquet_file &file, int index,
                          parquet_file::kept_column &kept)
{
    const auto field = file.schema->field(index);
    std::shared_ptr<arrow::ChunkedArray> chunks;
    ARROW_RETURN_NOT_OK(file.reader->ReadColumn(index, &chunks));
    ARROW_ASSIGN_OR_RAISE(kept.values,
                          chunks->num_chunks()
                              ? arrow::Concatenate(chunks->chunks())
                              : arrow::MakeEmptyArray(field->type()));
    if (uint64_t(kept.values->length()) != file.n_rows) {
        return arrow::Status::Invalid("found ", kept.values->length(),
                                      " rows, expected ", file.n_rows);
    }
    ARROW_RETURN_NOT_OK(flatten<arrow::ListArray>(kept));
    if (kept.offsets.empty()) {
        ARROW_RETURN_NOT_OK(flatten<arrow::LargeListArray>(kept));
    }
    kept.unit =
        field->metadata() ? field->metadata()->Get("unit").ValueOr("") : "";
    return refuse_nulls(*kept.values);
}

sg_status_t parquet_read(parquet_file_t *file, uint32_t index,
                         parquet_column_t *column, sg_error_t *error)
{
    return attempt(SG_ERROR_INPUT, error, [&] {
        auto &kept = file->columns.emplace_back();
        ARROW_RETURN_NOT_OK(load(*file, int(index), kept));
        const arrow::ArrayData &data = *kept.values->data();
        uint32_t type = SG_FIELD_U8;
        for (const auto &known : types()) {
            if (known->Equals(data.type)) {
                *column = {
                    parquet_name(file, index),
                    kept.unit.c_str(),
                    type,
                    data.GetValues<char>(1, data.offset * known->byte_width()),
                    uint64_t(data.length),
                    kept.offsets.empty() ? nullptr : kept.offsets.data()};
                return arrow::Status::OK();
            }
            type++;
        }
        return arrow::Status::Invalid("found values of type ",
                                      data.type->ToString(),
                                      ", expected numbers");
    });
}

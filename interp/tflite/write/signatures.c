/* Keeps a draft's signatures and metadata true. LiteRT's CompiledModel refuses a file whose
 * signature disagrees with its graph. */
#include "interp/tflite/write/draft.h"

/* Some runtimes order ports by name, so the numbers in the names are of one width. */
static nn_status put_ports(nn_draft *d, const char *prefix, nn_ids tensors, nn_fb_field *link)
{
    nn_fb_address *tables;
    NN_NEW(d->arena, d->error, tables, tensors.count);
    int width = 1;
    for (size_t limit = 10; limit < tensors.count; limit *= 10)
        width++;
    for (size_t k = 0; k < tensors.count; k++) {
        const char *name = nn_arena_format(d->arena, "%s%0*zu", prefix, width, k);
        if (!name)
            return nn_out_of_memory(d->error);
        nn_fb_fields fields = {0};
        fields.slot[TFL_PORT_NAME] = nn_fb_link(nn_fb_put_text(&d->writer, name));
        fields.slot[TFL_PORT_TENSOR] = nn_fb_scalar(4, d->graphs[0].numbers[tensors.id[k]]);
        tables[k] = nn_fb_put_table(&d->writer, &fields);
    }
    *link = nn_fb_link(nn_fb_put_links(&d->writer, tables, tensors.count));
    return NN_OK;
}

/* `source`, unless absent, gives the key and the inputs. */
static nn_status put_main_signature(nn_draft *d, nn_fb_table source, nn_draft_list *list)
{
    nn_fb_fields fields = {0};
    int number;
    if (source.at) {
        fields.slot[TFL_SIGNATURE_KEY] = nn_draft_vector(d, source, TFL_SIGNATURE_KEY, 1);
        fields.slot[TFL_SIGNATURE_INPUTS] = nn_draft_vector(d, source, TFL_SIGNATURE_INPUTS, 4);
    } else {
        fields.slot[TFL_SIGNATURE_KEY] = nn_fb_link(nn_fb_put_text(&d->writer, "serving_default"));
        NN_TRY(put_ports(d, "in", d->graphs[0].inputs, &fields.slot[TFL_SIGNATURE_INPUTS]));
    }
    NN_TRY(put_ports(d, "out", d->graphs[0].outputs, &fields.slot[TFL_SIGNATURE_OUTPUTS]));
    return nn_draft_append(d, list, nn_fb_put_table(&d->writer, &fields), &number);
}

nn_status nn_draft_put_signatures(nn_draft *d, nn_fb_field *link)
{
    if (!d->has_new_ports) {
        *link = nn_draft_vector(d, d->root, TFL_MODEL_SIGNATURES, 4);
        return NN_OK;
    }
    nn_fb_vector signatures = nn_fb_list(d->root, TFL_MODEL_SIGNATURES, 4);
    nn_draft_list list = {0};
    for (size_t k = 0; !d->standalone && k < signatures.count; k++) {
        nn_fb_table signature = nn_fb_table_at(signatures, k);
        int number;
        if (nn_fb_u32(signature, TFL_SIGNATURE_GRAPH, 0) == 0)
            NN_TRY(put_main_signature(d, signature, &list));
        else
            NN_TRY(nn_draft_append(d, &list, (nn_fb_address)signature.at, &number));
    }
    if (list.count == 0 && d->needs_signature)
        NN_TRY(put_main_signature(d, (nn_fb_table){0}, &list));
    *link = nn_fb_link(list.count ? nn_fb_put_links(&d->writer, list.tables, list.count) : 0);
    return NN_OK;
}

static bool is_stale(const nn_draft *d, nn_fb_vector name)
{
    /* A memory plan, and an order of operators by their indices. */
    if (nn_fb_equals(name, "OfflineMemoryAllocation") ||
        nn_fb_equals(name, "model_control_dependencies"))
        return true;
    /* It describes each output. */
    return d->has_new_ports && nn_fb_equals(name, "TFLITE_METADATA");
}

nn_status nn_draft_put_metadata(nn_draft *d, nn_fb_field *link)
{
    nn_fb_vector entries = nn_fb_list(d->root, TFL_MODEL_METADATA, 4);
    nn_draft_list list = {0};
    for (size_t k = 0; !d->standalone && k < entries.count; k++) {
        nn_fb_table entry = nn_fb_table_at(entries, k);
        int number;
        if (!is_stale(d, nn_fb_list(entry, TFL_METADATA_NAME, 1)))
            NN_TRY(nn_draft_append(d, &list, (nn_fb_address)entry.at, &number));
    }
    *link = nn_fb_link(list.count ? nn_fb_put_links(&d->writer, list.tables, list.count) : 0);
    return NN_OK;
}

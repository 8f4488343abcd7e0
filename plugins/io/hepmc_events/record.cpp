#include "record.h"

#include <HepMC3/GenParticle.h>
#include <HepMC3/GenVertex.h>
#include <HepMC3/ReaderAscii.h>
#include <HepMC3/ReaderAsciiHepMC2.h>
#include <HepMC3/Setup.h>
#include <cstdlib>
#include <sstream>

namespace
{

// A vertex with no place lies where its ancestors do. The library's own search
// for that never ends where a generator left a loop among them.
void put_place(const HepMC3::GenEvent &event, HepMC3::ConstGenVertexPtr vertex,
               double place[4])
{
    size_t steps = event.vertices().size();
    while (vertex && !vertex->has_set_position()) {
        const bool goes_on = steps-- && !vertex->particles_in().empty();
        vertex =
            goes_on ? vertex->particles_in()[0]->production_vertex() : nullptr;
    }
    const HepMC3::FourVector at =
        vertex ? vertex->position() : event.event_pos();
    place[0] = at.x();
    place[1] = at.y();
    place[2] = at.z();
    place[3] = at.t();
}

hepmc_particle_t flatten(const HepMC3::GenEvent &event,
                         const HepMC3::ConstGenParticlePtr &particle)
{
    const HepMC3::ConstGenVertexPtr start = particle->production_vertex();
    const HepMC3::FourVector &p = particle->momentum();
    const bool has_mother = start && !start->particles_in().empty();
    hepmc_particle_t out = {
        particle->pid(),
        particle->status(),
        {p.px(), p.py(), p.pz()},
        particle->generated_mass(),
        {},
        {},
        particle->end_vertex() != nullptr,
        has_mother ? static_cast<uint32_t>(start->particles_in()[0]->id() - 1)
                   : SG_NONE};
    put_place(event, start, out.start);
    put_place(event, particle->end_vertex(), out.end);
    return out;
}

template <typename Reader>
bool read(std::istream &stream, HepMC3::GenEvent &event)
{
    Reader reader(stream);
    return reader.read_event(event);
}

} // namespace

sg_status_t hepmc_parse(const char *text, size_t length, int version,
                        hepmc_record_t *record, sg_error_t *error)
try {
    HepMC3::Setup::set_print_errors(false);
    HepMC3::Setup::set_print_warnings(false);
    HepMC3::Setup::set_debug_level(0);
    std::istringstream stream(std::string(text, length));
    HepMC3::GenEvent event;
    if (!(version == 2 ? read<HepMC3::ReaderAsciiHepMC2>(stream, event)
                       : read<HepMC3::ReaderAscii>(stream, event))) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "HepMC3 cannot read this event; expected as many "
                       "vertices and particles as it states, and links among "
                       "those alone");
    }
    event.set_units(HepMC3::Units::GEV, HepMC3::Units::MM);
    record->number = event.event_number();
    record->n_vertices = static_cast<uint32_t>(event.vertices().size());
    record->n_particles = static_cast<uint32_t>(event.particles().size());
    record->particles = static_cast<hepmc_particle_t *>(
        std::calloc(record->n_particles + 1, sizeof(hepmc_particle_t)));
    if (!record->particles) {
        return SG_NO_MEMORY(error);
    }
    for (uint32_t i = 0; i < record->n_particles; i++) {
        record->particles[i] = flatten(event, event.particles()[i]);
    }
    return SG_OK;
} catch (const std::exception &failure) {
    return SG_FAIL(error, SG_ERROR_INPUT, "HepMC3 cannot read this event: %s",
                   failure.what());
}
